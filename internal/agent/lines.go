package agent

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// Limits on one line of an agent's output. No model writes a string as long as
// maxString in one answer, so only the output of tools is ever shortened.
const (
	maxString = 1 << 20
	maxLine   = 8 << 20
)

// jsonLines yields the lines of r that are not blank, in bounded memory. Strings
// over maxString are cut short, which keeps a message readable however much a
// tool printed. A line that is still over maxLine is yielded as nil. The slice
// is valid until the next line.
func jsonLines(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		var c clipper
		for {
			chunk, err := in.ReadSlice('\n')
			c.write(chunk)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			line := bytes.TrimSpace(bytes.TrimPrefix(c.line, []byte("\uFEFF")))
			if c.overflow {
				line = nil
			}
			if (c.overflow || len(line) > 0) && !yield(line) || err != nil {
				return
			}
			c = clipper{line: c.line[:0]}
		}
	}
}

// A clipper collects a line of JSON without the ends of its overlong strings.
type clipper struct {
	line     []byte
	overflow bool
	inString bool
	length   int  // of the current string so far
	escape   int  // bytes left of the current escape; -1 right after a backslash
	dropping bool // the rest of the current string is left out
}

func (c *clipper) write(chunk []byte) {
	for _, b := range chunk {
		if len(c.line) >= maxLine {
			c.overflow = true
			return
		}
		c.scan(b)
		if !c.dropping {
			c.line = append(c.line, b)
		}
	}
}

func (c *clipper) scan(b byte) {
	c.length++
	switch {
	case !c.inString:
		c.inString, c.length = b == '"', 0
	case c.escape < 0 && b == 'u':
		c.escape = 4
	case c.escape < 0:
		c.escape = 0
	case c.escape > 0:
		c.escape--
	case b == '"':
		c.inString, c.dropping = false, false
	default:
		// Cutting only here never splits an escape.
		c.dropping = c.length > maxString
		if b == '\\' {
			c.escape = -1
		}
	}
}
