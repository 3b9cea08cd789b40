package term

import "golang.org/x/sys/unix"

// MaxLine is the longest line that the kernel passes to a program reading by lines.
const MaxLine = 4095

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
)
