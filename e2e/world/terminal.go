//go:build unix

package world

import (
	"io"
	"os"
	"regexp"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A Terminal is a program on a pseudo-terminal of its own, 24 by 80 at first.
type Terminal struct {
	*Process
	Master *os.File
	output buffer
	seen   int
}

// Terminal starts argv as the leader of a new terminal.
func (w *World) Terminal(argv ...string) *Terminal {
	w.T.Helper()
	blocking, slave, err := pty.Open()
	w.Must(err)
	defer slave.Close()
	// Only a non-blocking file can be closed, and so hung up, while it is being read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	w.Must(err)
	w.Must(blocking.Close())
	w.Must(syscall.SetNonblock(fd, true))

	t := &Terminal{Master: os.NewFile(uintptr(fd), "pty")}
	w.T.Cleanup(t.Close)
	w.Must(pty.Setsize(slave, &pty.Winsize{Rows: 24, Cols: 80}))
	cmd := w.Command(argv...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr.Setctty = true
	t.Process = w.StartCommand(cmd)
	go func() { _, _ = io.Copy(&t.output, t.Master) }()
	return t
}

// Shell starts an interactive bash whose prompt is "PROMPT> ".
func (w *World) Shell() *Terminal {
	w.T.Helper()
	w.Needs("bash")
	t := w.With("PS1=PROMPT> ").Terminal("bash", "--norc", "--noediting", "-i")
	t.Sees("PROMPT> ")
	return t
}

// Type sends keys.
func (t *Terminal) Type(keys string) {
	t.w.T.Helper()
	_, err := t.Master.WriteString(keys)
	t.w.Must(err)
}

// Control calls f with the master's descriptor.
func (t *Terminal) Control(f func(fd int) error) {
	t.w.T.Helper()
	raw, err := t.Master.SyscallConn()
	t.w.Must(err)
	t.w.Must(raw.Control(func(fd uintptr) { err = f(int(fd)) }))
	t.w.Must(err)
}

// Resize changes the window's size.
func (t *Terminal) Resize(rows, columns uint16) {
	t.w.T.Helper()
	t.Control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns})
	})
}

// Sees waits for the next match of pattern, and returns the output from the last
// match to the end of this one.
func (t *Terminal) Sees(pattern string) string {
	t.w.T.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(Patience); ; time.Sleep(10 * time.Millisecond) {
		unseen := t.Output()[t.seen:]
		if match := re.FindStringIndex(unseen); match != nil {
			t.seen += match[1]
			return unseen[:match[1]]
		}
		if time.Now().After(deadline) {
			t.w.T.Fatalf("the terminal never showed %q; it shows %q", pattern, tail(unseen))
		}
	}
}

// Output returns every byte that the terminal has been sent.
func (t *Terminal) Output() string { return t.output.String() }

// Close hangs the terminal up, as closing its window does.
func (t *Terminal) Close() { _ = t.Master.Close() }
