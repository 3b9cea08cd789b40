package term

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxPlainLine is the most of one line that is held in memory.
const maxPlainLine = 64 << 10

// Line is a line of plain text: valid UTF-8 with no control character but tab.
type Line struct {
	Text string
	// Continues means that the line was too long to hold, and the next is more of it.
	Continues bool
}

// Plain turns terminal output into lines of plain text. Escape sequences are
// dropped, and a line that was drawn over, like a progress bar, keeps its last form.
type Plain struct {
	// Emit is given each finished line.
	Emit func(Line)

	splitter Splitter
	line     []byte
	// behind is how many bytes of line lie after the cursor; new text replaces them.
	behind int
}

// Write takes output, cut anywhere. It never fails.
func (p *Plain) Write(output []byte) (int, error) {
	for token := range tokens(p.splitter.Whole(output)) {
		if token[0] != esc {
			p.text(token)
		} else if c, ok := parseCSI(token); ok && c.prefix == 0 {
			p.move(c)
		}
	}
	return len(output), nil
}

// Partial returns the line that is not finished yet, such as a prompt.
func (p *Plain) Partial() string { return string(p.line) }

// Flush emits the unfinished line, if there is one.
func (p *Plain) Flush() {
	if len(p.line) > 0 {
		p.finish(false)
	}
}

func (p *Plain) finish(continues bool) {
	p.Emit(Line{Text: string(p.line), Continues: continues})
	p.line, p.behind = p.line[:0], 0
}

func (p *Plain) text(run []byte) {
	for len(run) > 0 {
		n := 0
		for n < min(len(run), maxPlainLine) && run[n] >= ' ' && run[n] < 0x7f {
			n++
		}
		if n > 0 {
			p.add(run[:n])
		} else {
			var r rune
			r, n = utf8.DecodeRune(run)
			p.character(r)
		}
		run = run[n:]
	}
}

func (p *Plain) character(r rune) {
	switch {
	case r == '\n':
		p.finish(false)
	case r == '\r':
		p.behind = len(p.line)
	case r == '\b':
		p.left(1)
	case r == '\t' || !unicode.IsControl(r):
		var encoded [utf8.UTFMax]byte
		p.add(utf8.AppendRune(encoded[:0], r))
	}
}

func (p *Plain) add(text []byte) {
	p.line, p.behind = p.line[:len(p.line)-p.behind], 0
	if len(p.line)+len(text) > maxPlainLine {
		p.finish(true)
	}
	p.line = append(p.line, text...)
}

func (p *Plain) left(characters int) {
	for ; characters > 0 && p.behind < len(p.line); characters-- {
		_, n := utf8.DecodeLastRune(p.line[:len(p.line)-p.behind])
		p.behind += n
	}
}

// move approximates cursor movement, so that full-screen programs stay readable.
func (p *Plain) move(c csi) {
	switch {
	case strings.IndexByte("ABEFHdf", c.final) >= 0:
		p.Flush()
	case c.final == 'D':
		p.left(max(1, c.number(0)))
	case c.final == 'G' && c.number(0) <= 1:
		p.behind = len(p.line)
	case c.final == 'G' && p.behind == 0 && len(p.line) > 0:
		p.add([]byte{' '})
	case c.final == 'C' && p.behind == 0:
		p.add(bytes.Repeat([]byte{' '}, min(max(1, c.number(0)), maxColumns)))
	}
}
