package jobterm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/belay-cli/belay/internal/term"
)

// A connection carries JSON values: a request, and then messages both ways until
// either side closes. A front may outlive an upgrade, hence the version.
const protocolVersion = 1

const socketName = "socket"

type operation string

const (
	opAttach  operation = "attach"
	opScreen  operation = "screen"
	opType    operation = "type"
	opEval    operation = "eval"
	opWatch   operation = "watch"
	opRestart operation = "restart"
)

type request struct {
	Version int           `json:"version"`
	Op      operation     `json:"op"`
	Size    term.Size     `json:"size,omitzero"`      // attach
	Text    []byte        `json:"text,omitempty"`     // type, eval
	NoEnter bool          `json:"no_enter,omitempty"` // type
	Prose   bool          `json:"prose,omitempty"`    // type
	Timeout time.Duration `json:"timeout,omitempty"`  // type, eval
}

type message struct {
	Error string `json:"error,omitempty"`

	Output []byte    `json:"output,omitempty"`
	Redraw bool      `json:"redraw,omitempty"` // Output is meant for a fresh terminal
	Keys   []byte    `json:"keys,omitempty"`
	Size   term.Size `json:"size,omitzero"`

	Rows   []string    `json:"rows,omitempty"`
	Typed  *Typed      `json:"typed,omitempty"`
	Stderr []byte      `json:"stderr,omitempty"`
	Result *EvalResult `json:"result,omitempty"`
}

type conn struct {
	net.Conn
	in      *json.Decoder
	sending sync.Mutex
	out     *json.Encoder
}

func newConn(c net.Conn) *conn {
	return &conn{Conn: c, in: json.NewDecoder(c), out: json.NewEncoder(c)}
}

func (c *conn) send(m message) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.out.Encode(m)
}

// receive returns ErrEnded when the other side is gone.
func (c *conn) receive() (m message, err error) {
	if c.in.Decode(&m) != nil {
		return m, ErrEnded
	}
	if m.Error == ErrEnded.Error() {
		return m, ErrEnded
	} else if m.Error != "" {
		return m, errors.New(m.Error)
	}
	return m, nil
}

// hangup returns a channel that is closed when the other side is gone.
func (c *conn) hangup() <-chan struct{} {
	gone := make(chan struct{})
	go func() {
		_, _ = c.receive()
		close(gone)
	}()
	return gone
}

// listen makes the socket. The job's folder is private from its making, which
// covers the moment before the socket's own mode is set.
func listen(dir string) (listener *net.UnixListener, err error) {
	path := filepath.Join(dir, socketName)
	_ = os.Remove(path) // a killed front's; if it stays, Listen says so
	err = atSocket(dir, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("make the job's socket: %w", err)
	}
	listener.SetUnlinkOnClose(false) // the address may have been a passing alias
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// atSocket calls use with an address for the socket in dir. An address holds
// about a hundred bytes, so a long path is reached through a short alias.
func atSocket(dir string, use func(address string) error) error {
	const maxAddress = 100
	if path := filepath.Join(dir, socketName); len(path) <= maxAddress {
		return use(path)
	}
	short, release, err := alias(dir)
	if err != nil {
		return err
	}
	defer release()
	return use(filepath.Join(short, socketName))
}
