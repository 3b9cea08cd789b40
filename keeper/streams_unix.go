//go:build linux

package keeper

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"
)

// drainLimit is the most that a pipe can hold, by default, for a process without
// privileges. What comes after that was written by a process that outlives the job.
const drainLimit = 1 << 20

// streams turns a Cmd's readers and writers into descriptors.
type streams struct {
	files  [3]*os.File
	theirs []*os.File // opened for the command, and closed once the keeper has them
	input  *os.File
	output []*os.File

	copying sync.WaitGroup
	errs    [3]error
}

func (c *Cmd) inheritStreams() {
	c.Stdin, c.Stdout, c.Stderr, c.ShareTerminal = os.Stdin, os.Stdout, os.Stderr, true
}

func (c *Cmd) openStreams() (*streams, error) {
	s := &streams{}
	if c.Terminal != nil {
		s.files = [3]*os.File{c.Terminal, c.Terminal, c.Terminal}
		return s, nil
	}
	err := errors.Join(s.openInput(c.Stdin), s.openOutput(1, c.Stdout))
	if sameWriter(c.Stdout, c.Stderr) {
		s.files[2] = s.files[1]
	} else {
		err = errors.Join(err, s.openOutput(2, c.Stderr))
	}
	if err != nil {
		_ = s.finish()
		return nil, err
	}
	return s, nil
}

func sameWriter(a, b io.Writer) bool {
	return a == nil && b == nil || a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func (s *streams) give(number int, file *os.File, err error) error {
	if err == nil {
		s.files[number], s.theirs = file, append(s.theirs, file)
	}
	return err
}

func (s *streams) openInput(source io.Reader) error {
	switch source := source.(type) {
	case nil:
		null, err := os.Open(os.DevNull)
		return s.give(0, null, err)
	case *os.File:
		s.files[0] = source
		return nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	s.input = writer
	// Nothing waits for this copy: the source may block for longer than the job lives.
	go func() {
		_, _ = io.Copy(writer, source)
		_ = writer.Close()
	}()
	return s.give(0, reader, nil)
}

func (s *streams) openOutput(number int, sink io.Writer) error {
	switch sink := sink.(type) {
	case nil:
		null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		return s.give(number, null, err)
	case *os.File:
		s.files[number] = sink
		return nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	s.output = append(s.output, reader)
	s.copying.Go(func() {
		defer reader.Close()
		s.errs[number] = copyThenDrain(sink, reader)
	})
	return s.give(number, writer, nil)
}

// copyThenDrain copies until the end of the pipe or until its deadline is set, and
// in that case goes on with only what the pipe already holds.
func copyThenDrain(sink io.Writer, pipe *os.File) error {
	buf := make([]byte, 32<<10)
	// The wrappers keep ReadFrom and WriteTo out: they may treat the deadline as fatal.
	plain := struct{ io.Writer }{sink}
	_, err := io.CopyBuffer(plain, struct{ io.Reader }{pipe}, buf)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	for drained := 0; drained < drainLimit && err == nil; {
		var n int
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) })
		if n <= 0 {
			break
		}
		drained += n
		_, err = sink.Write(buf[:n])
	}
	return err
}

func (s *streams) descriptors() []int {
	return []int{int(s.files[0].Fd()), int(s.files[1].Fd()), int(s.files[2].Fd())}
}

func (s *streams) handedOver() {
	for _, file := range s.theirs {
		_ = file.Close()
	}
	s.theirs = nil
}

// finish collects the last output, once the writers that matter are gone.
func (s *streams) finish() error {
	if s == nil {
		return nil
	}
	s.handedOver()
	if s.input != nil {
		_ = s.input.Close()
	}
	for _, pipe := range s.output {
		_ = pipe.SetReadDeadline(time.Now())
	}
	s.copying.Wait()
	return errors.Join(s.errs[:]...)
}
