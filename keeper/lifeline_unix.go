//go:build linux

package keeper

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// A keeper's command line is keeperName, protocol and the lifeline's descriptor.
// Where a keeper is run by path, an upgrade can put a newer program there.
const (
	keeperName = "belay-keeper"
	protocol   = "lifeline-1"
)

// A request goes from the caller to the keeper. The first has Begin.
type request struct {
	Begin  *settings    `json:",omitempty"`
	Spawn  *spawn       `json:",omitempty"` // comes with three descriptors
	Cancel *cancelation `json:",omitempty"`
	Stop   syscall.Signal
	Finish bool // a group is done: end as a job does whose command has exited
}

type settings struct {
	Trace      Trace
	Group      bool // commands come and go, and none ends the job
	Suspend    bool // the caller is stopped and continued with the command
	StopSignal syscall.Signal
	Timeout    time.Duration
	Owner      Identity
}

// A spawn holds bytes, not strings, because JSON would mend invalid UTF-8.
type spawn struct {
	Number    int
	Path, Dir []byte
	Args, Env [][]byte
	Placement placement
	Group     int // for joinGroup
}

// A placement is the process group and terminal that a command gets.
type placement int

const (
	ownGroup     placement = iota // in the keeper's session, which has no terminal
	ownSession                    // away from the terminal that the keeper shares
	ownTerminal                   // in the foreground of the pty on its stdin
	inheritGroup                  // in the caller's group, which the keeper then leaves
	joinGroup                     // in the caller's group, which the keeper was never in
)

// A cancelation stops one command of a group.
type cancelation struct {
	Number int
	Grace  time.Duration
}

// A report goes from the keeper to the caller. The last has Done.
type report struct {
	Number  int           // the spawn that Started, Errno or Exited is about
	Started *Identity     `json:",omitempty"`
	Errno   syscall.Errno `json:",omitempty"`
	Exited  *Status       `json:",omitempty"`
	Done    *Result       `json:",omitempty"`
}

// A lifeline carries messages of a four-byte length and JSON. Its closing tells
// each side that the other has died.
type lifeline[Out, In any] struct {
	file    *os.File
	sending sync.Mutex
}

func newLifeline[Out, In any](fd int) *lifeline[Out, In] {
	_ = syscall.SetNonblock(fd, true) // so that waiting on it takes no thread
	return &lifeline[Out, In]{file: os.NewFile(uintptr(fd), "lifeline")}
}

func (l *lifeline[Out, In]) send(message Out, fds ...int) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	data := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	raw, err := l.file.SyscallConn()
	if err != nil {
		return err
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	var sendErr error
	err = raw.Write(func(fd uintptr) bool {
		for len(data) > 0 {
			var n int
			if n, sendErr = syscall.SendmsgN(int(fd), data, rights, nil, sendFlags); sendErr == nil {
				data, rights = data[n:], nil
			} else if !errors.Is(sendErr, syscall.EINTR) {
				return !errors.Is(sendErr, syscall.EAGAIN)
			}
		}
		return true
	})
	return errors.Join(err, sendErr)
}

func (l *lifeline[Out, In]) receive() (message In, fds []int, err error) {
	var header [4]byte
	n, fds, err := l.receiveRights(header[:])
	if err == nil {
		_, err = io.ReadFull(l.file, header[n:])
	}
	if err != nil {
		return message, nil, err
	}
	body := make([]byte, binary.BigEndian.Uint32(header[:]))
	if _, err = io.ReadFull(l.file, body); err == nil {
		err = json.Unmarshal(body, &message)
	}
	return message, fds, err
}

// receiveRights reads the start of a message, which is what carries descriptors.
func (l *lifeline[Out, In]) receiveRights(buf []byte) (n int, fds []int, err error) {
	raw, err := l.file.SyscallConn()
	if err != nil {
		return 0, nil, err
	}
	control := make([]byte, syscall.CmsgSpace(3*4))
	var controlLen int
	var receiveErr error
	err = raw.Read(func(fd uintptr) bool {
		for {
			n, controlLen, _, _, receiveErr = syscall.Recvmsg(int(fd), buf, control, receiveFlags)
			if !errors.Is(receiveErr, syscall.EINTR) {
				return !errors.Is(receiveErr, syscall.EAGAIN)
			}
		}
	})
	if err = errors.Join(err, receiveErr); err != nil {
		return 0, nil, err
	} else if n == 0 {
		return 0, nil, io.EOF
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:controlLen]); len(messages) > 0 {
		fds, _ = syscall.ParseUnixRights(&messages[0])
	}
	return n, fds, nil
}

func (l *lifeline[Out, In]) close() { _ = l.file.Close() }

func toBytes(words []string) [][]byte {
	converted := make([][]byte, len(words))
	for i, word := range words {
		converted[i] = []byte(word)
	}
	return converted
}

func toStrings(words [][]byte) []string {
	converted := make([]string, len(words))
	for i, word := range words {
		converted[i] = string(word)
	}
	return converted
}
