package term

import (
	"errors"
	"fmt"
	"os"
)

// MaxLine is the longest line that a console passes to a program reading by lines.
const MaxLine = 4094

// Pty is a pseudo-terminal. There is none on Windows.
type Pty struct {
	Master *os.File
	Slave  *os.File
}

// OpenPty always fails on Windows.
func OpenPty(Size) (*Pty, error) {
	return nil, fmt.Errorf("background jobs need a pseudo-terminal, which belay cannot make on Windows: %w", errors.ErrUnsupported)
}

// Close releases both ends.
func (*Pty) Close() {}

// Resize sets the size.
func (*Pty) Resize(Size) error { return errors.ErrUnsupported }

// Discipline returns how typed input is treated now.
func (*Pty) Discipline() (Discipline, error) { return Discipline{}, errors.ErrUnsupported }

// Foreground returns the process group that typed input goes to.
func (*Pty) Foreground() (int, error) { return 0, errors.ErrUnsupported }

// ReadPending reads output that is already waiting.
func (*Pty) ReadPending([]byte) int { return 0 }

// Resizes never reports on Windows, which has no signal for it.
func Resizes() (changed <-chan os.Signal, stop func()) { return nil, func() {} }
