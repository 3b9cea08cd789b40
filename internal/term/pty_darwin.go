package term

import "golang.org/x/sys/unix"

// MaxLine is the longest line that the kernel passes to a program reading by lines.
const MaxLine = 1023

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
)
