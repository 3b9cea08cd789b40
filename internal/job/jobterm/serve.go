package jobterm

import (
	"errors"
	"fmt"
	"net"
	"time"
)

// watchInterval spaces the reports of a job that prints without pause.
const watchInterval = 10 * time.Millisecond

func (t *Terminal) accept() {
	for {
		c, err := t.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, until a client leaves
			time.Sleep(100 * time.Millisecond)
		default:
			t.clients.Go(func() { t.serve(newConn(c)) })
		}
	}
}

func (t *Terminal) serve(c *conn) {
	defer c.Close()
	served := make(chan struct{})
	defer close(served)
	go func() {
		select {
		case <-t.closing:
			_ = c.SetDeadline(time.Now().Add(farewellPatience))
		case <-served:
		}
	}()

	var req request
	if c.in.Decode(&req) != nil {
		return
	}
	if err := t.handle(c, req); err != nil {
		_ = c.send(message{Error: err.Error()}) // the client may be what failed
	}
}

func (t *Terminal) handle(c *conn, req request) error {
	if req.Version != protocolVersion {
		return fmt.Errorf("it was started by another release of belay (protocol %d, not %d)", protocolVersion, req.Version)
	}
	switch req.Op {
	case opAttach:
		return t.serveViewer(c, req.Size)
	case opType:
		return t.serveType(c, req)
	case opEval:
		return t.serveEval(c, req)
	case opWatch:
		return t.serveWatch(c)
	case opScreen:
		t.mu.Lock()
		rows := t.screen.Text()
		t.mu.Unlock()
		return c.send(message{Rows: rows})
	case opRestart:
		if err := t.options.Restart(); err != nil {
			return err
		}
		return c.send(message{})
	}
	return fmt.Errorf("it was started by a release of belay that cannot %s", req.Op)
}

// serveWatch sends an empty message at once, and another after each change.
func (t *Terminal) serveWatch(c *conn) error {
	gone := c.hangup()
	for {
		changed := t.Changed()
		if err := c.send(message{}); err != nil {
			return err
		}
		time.Sleep(watchInterval)
		select {
		case <-changed:
		case <-gone:
			return nil
		case <-t.closing:
			return nil
		}
	}
}
