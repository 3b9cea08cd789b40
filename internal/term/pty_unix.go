//go:build unix

package term

import (
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Pty is a pseudo-terminal. Reads from Master honour deadlines.
type Pty struct {
	Master *os.File
	Slave  *os.File
}

// OpenPty makes a pseudo-terminal of the given size.
func OpenPty(size Size) (*Pty, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	defer master.Close()
	p := &Pty{Slave: slave}
	if p.Master, err = pollable(master); err == nil {
		err = errors.Join(p.Resize(size), markUTF8(slave))
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("set up a pseudo-terminal: %w", err)
	}
	return p, nil
}

// pollable returns a copy of f that Go's poller manages; pty.Open leaves f blocking.
func pollable(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

// markUTF8 makes Backspace erase a whole character, as it does in a terminal window.
func markUTF8(slave *os.File) error {
	modes, err := unix.IoctlGetTermios(int(slave.Fd()), getTermios)
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(int(slave.Fd()), setTermios, modes)
}

// Close releases both ends.
func (p *Pty) Close() {
	_ = p.Master.Close()
	_ = p.Slave.Close()
}

// control runs do on the master's descriptor. Fd would switch off its deadlines.
func (p *Pty) control(do func(fd int) error) error {
	conn, err := p.Master.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = conn.Control(func(fd uintptr) { failure = do(int(fd)) })
	return errors.Join(err, failure)
}

// Resize sets the size; the kernel tells the foreground program if it changed.
func (p *Pty) Resize(size Size) error {
	return p.control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
	})
}

// Discipline returns how typed input is treated now.
func (p *Pty) Discipline() (d Discipline, err error) {
	err = p.control(func(fd int) error {
		modes, err := unix.IoctlGetTermios(fd, getTermios)
		if err == nil {
			d = Discipline{Lines: modes.Lflag&unix.ICANON != 0, Echo: modes.Lflag&unix.ECHO != 0}
		}
		return err
	})
	return d, err
}

// Foreground returns the process group that typed input goes to.
func (p *Pty) Foreground() (group int, err error) {
	err = p.control(func(fd int) (err error) {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	return group, err
}

// ReadPending reads output that is already waiting, and returns 0 if there is none.
func (p *Pty) ReadPending(buf []byte) (n int) {
	_ = p.control(func(fd int) (err error) { // every failure means that nothing is left
		n, err = unix.Read(fd, buf)
		return err
	})
	return max(n, 0)
}

// Resizes reports on the returned channel when the caller's own terminal may have
// changed size, until stop is called.
func Resizes() (changed <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGWINCH)
	return signals, func() { signal.Stop(signals) }
}
