package term

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07

	// maxSequence bounds what is held back for a sequence that never ends.
	maxSequence = 64 << 10
)

// tokenLen returns the length of the escape sequence, or the run of text without
// one, that p starts with. A malformed sequence ends before the byte that breaks it.
//
//	CSI     ESC [  0x20-0x3f...  0x40-0x7e
//	string  ESC ] P X ^ _  anything...  BEL or ESC \
//	other   ESC  0x20-0x2f...  0x30-0x7e
func tokenLen(p []byte) (n int, whole bool) {
	if p[0] != esc {
		if n = bytes.IndexByte(p, esc); n < 0 {
			n = len(p)
		}
		return n, true
	}
	switch {
	case len(p) == 1:
		return 1, false
	case p[1] == '[':
		return finalByte(p, 2, 0x40)
	case startsString(p):
		return stringEnd(p)
	}
	return finalByte(p, 1, 0x30)
}

func startsString(token []byte) bool {
	return len(token) > 1 && token[0] == esc && strings.IndexByte("]PX^_", token[1]) >= 0
}

func finalByte(p []byte, from int, lowestFinal byte) (n int, whole bool) {
	for i := from; i < len(p); i++ {
		if p[i] < 0x20 || p[i] > 0x7e {
			return i, true
		}
		if p[i] >= lowestFinal {
			return i + 1, true
		}
	}
	return len(p), false
}

func stringEnd(p []byte) (n int, whole bool) {
	for i := 2; i < len(p); i++ {
		switch {
		case p[i] == bel:
			return i + 1, true
		case p[i] == '\n':
			// A stray opener in binary output must not swallow the lines after it.
			return i, true
		case p[i] != esc:
		case i+1 == len(p):
			return len(p), false
		case p[i+1] == '\\':
			return i + 2, true
		default:
			return i, true
		}
	}
	return len(p), false
}

// tokens yields the escape sequences of p and the runs of text between them.
func tokens(p []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(p) > 0 {
			n, _ := tokenLen(p)
			if !yield(p[:n]) {
				return
			}
			p = p[n:]
		}
	}
}

// Splitter cuts a stream of output only between characters and escape sequences,
// so that each piece can be examined alone and a viewer can join before any of them.
type Splitter struct {
	held []byte
}

// Whole returns what is complete after p has arrived, and holds back the rest.
// The result may share p's memory.
func (s *Splitter) Whole(p []byte) []byte {
	if len(s.held) > 0 {
		p = append(s.held, p...)
	}
	end := wholeLen(p)
	s.held = bytes.Clone(p[end:])
	return p[:end]
}

func wholeLen(p []byte) int {
	for at := 0; at < len(p); {
		n, whole := tokenLen(p[at:])
		if !whole && n < maxSequence {
			return at
		}
		at += n
	}
	for at := len(p) - 1; at >= max(0, len(p)-utf8.UTFMax); at-- {
		if utf8.RuneStart(p[at]) && !utf8.FullRune(p[at:]) {
			return at
		}
	}
	return len(p)
}

// csi is a control sequence: ESC [ prefix params intermediate final.
type csi struct {
	prefix, intermediate, final byte
	params                      []byte
}

func parseCSI(token []byte) (c csi, ok bool) {
	if len(token) < 3 || token[0] != esc || token[1] != '[' || token[len(token)-1] < 0x40 {
		return c, false
	}
	c.final, c.params = token[len(token)-1], token[2:len(token)-1]
	if len(c.params) > 0 && c.params[0] >= '<' {
		c.prefix, c.params = c.params[0], c.params[1:]
	}
	if last := len(c.params) - 1; last >= 0 && c.params[last] < '0' {
		c.intermediate, c.params = c.params[last], c.params[:last]
	}
	return c, true
}

// is reports whether c has this prefix and final byte, and no intermediate one.
func (c csi) is(prefix, final byte) bool {
	return c.prefix == prefix && c.final == final && c.intermediate == 0
}

// numbers returns the parameters without their sub-parameters. A missing one is 0.
func (c csi) numbers() []int {
	var all []int
	for param := range bytes.SplitSeq(c.params, []byte(";")) {
		digits, _, _ := bytes.Cut(param, []byte(":"))
		n, _ := strconv.ParseUint(string(digits), 10, 16) // too large a number gives the largest
		all = append(all, int(n))
	}
	return all
}

// number returns parameter i, or 0.
func (c csi) number(i int) int {
	if all := c.numbers(); i < len(all) {
		return all[i]
	}
	return 0
}

// parseOSC splits ESC ] code ; text.
func parseOSC(token []byte) (code, text string, ok bool) {
	body, ok := bytes.CutPrefix(token, []byte("\x1b]"))
	if !ok {
		return "", "", false
	}
	body = bytes.TrimSuffix(bytes.TrimSuffix(body, []byte{bel}), []byte("\x1b\\"))
	return strings.Cut(string(body), ";")
}

// isQuery reports whether token makes a terminal type an answer.
func isQuery(token []byte) bool {
	if token[0] != esc {
		return false
	}
	if c, ok := parseCSI(token); ok {
		switch c.final {
		case 'c':
			return true
		case 'n':
			return c.prefix != '>'
		case 'p':
			return c.intermediate == '$'
		case 'q':
			return c.prefix == '>'
		case 'u':
			return c.prefix == '?'
		case 't':
			return c.number(0) >= 11 && c.number(0) <= 21
		}
		return false
	}
	if code, text, ok := parseOSC(token); ok {
		return code != "8" && (text == "?" || strings.HasSuffix(text, ";?"))
	}
	return bytes.HasPrefix(token, []byte("\x1bP+q")) || bytes.HasPrefix(token, []byte("\x1bP$q"))
}

// WithoutQueries returns a copy of output that no terminal will answer. Of
// several viewers only one may answer, or the program reads the rest as typing.
func WithoutQueries(output []byte) []byte {
	kept := make([]byte, 0, len(output))
	for token := range tokens(output) {
		if !isQuery(token) {
			kept = append(kept, token...)
		}
	}
	return kept
}

// BeforeDetachKey returns what was typed before Ctrl-\, if that is among keys.
// Programs ask terminals for richer key reports, so it has three spellings.
func BeforeDetachKey(keys []byte) (before []byte, found bool) {
	const ctrlBackslash = 0x1c
	at := 0
	for token := range tokens(keys) {
		if i := bytes.IndexByte(token, ctrlBackslash); i >= 0 {
			return keys[:at+i], true
		}
		c, _ := parseCSI(token)
		kitty := c.is(0, 'u') && c.number(0) == '\\'
		xterm := c.is(0, '~') && c.number(0) == 27 && c.number(2) == '\\'
		if (kitty || xterm) && onlyCtrl(c.number(1)) {
			return keys[:at], true
		}
		at += len(token)
	}
	return keys, false
}

// onlyCtrl reads a key report's modifiers, which are one more than a bit set.
func onlyCtrl(modifiers int) bool {
	const ctrl, capsLock, numLock = 4, 64, 128
	return (modifiers-1)&^(capsLock|numLock) == ctrl
}
