// Package term deals with terminals from both sides: the pseudo-terminal that a
// background job runs on, with an emulator that remembers what it shows, and the
// real terminal of a person who attaches to it.
package term

import (
	"fmt"
	"os"

	xterm "golang.org/x/term"
)

// Size is a terminal's extent in character cells.
type Size struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

// The emulator costs about 200 bytes a cell, so these bound its memory.
const (
	maxColumns = 500
	maxRows    = 150
)

// Usable returns the size that a job is given for s: a roomy default where s is
// unknown, and never more than the emulator can afford.
func (s Size) Usable() Size {
	if s.Columns <= 0 || s.Rows <= 0 {
		return Size{Columns: 120, Rows: 40}
	}
	return Size{Columns: min(s.Columns, maxColumns), Rows: min(s.Rows, maxRows)}
}

// SizeOf returns the size of the first of files that is a terminal, or the zero Size.
func SizeOf(files ...*os.File) Size {
	for _, f := range files {
		if columns, rows, err := xterm.GetSize(int(f.Fd())); err == nil {
			return Size{Columns: columns, Rows: rows}
		}
	}
	return Size{}
}

// Raw makes the terminal f deliver every key as it is typed, until restore is called.
func Raw(f *os.File) (restore func(), err error) {
	fd := int(f.Fd())
	saved, err := xterm.MakeRaw(fd)
	if err != nil {
		return nil, fmt.Errorf("put the terminal in raw mode: %w", err)
	}
	// Restoring fails only on a terminal that is gone.
	return func() { _ = xterm.Restore(fd, saved) }, nil
}

// Discipline is how the kernel treats what is typed at a terminal.
type Discipline struct {
	// Lines means that the program gets input a line at a time. Otherwise it
	// gets each key, and shows it by itself if it wants to.
	Lines bool `json:"lines"`
	// Echo means that the kernel copies typed text to the output.
	Echo bool `json:"echo"`
}
