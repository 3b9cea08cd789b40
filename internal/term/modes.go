package term

import (
	"fmt"
	"slices"
	"strings"
)

const (
	modeAutoWrap       = 7
	modeShowCursor     = 25
	modeBracketedPaste = 2004

	// maxKeyboardStack is as deep as kitty's own stack of keyboard flags.
	maxKeyboardStack = 8
)

// switchable lists the DEC private modes that a viewer's terminal must share with
// the job's: cursor keys, wrapping, the cursor, mouse and focus reports, bracketed
// paste, and reports of theme and size.
var switchable = [...]int{1, modeAutoWrap, 9, modeShowCursor, 1000, 1002, 1003, 1004, 1005, 1006, 1007, 1015, 1016, modeBracketedPaste, 2031, 2048}

func onByDefault(mode int) bool { return mode == modeAutoWrap || mode == modeShowCursor }

func isAltScreen(mode int) bool { return mode == 47 || mode == 1047 || mode == 1049 }

// modeSet follows the settings that a program leaves switched on in its terminal,
// so that they can be set in another one, and undone. The zero value is a fresh terminal.
type modeSet struct {
	flipped     [len(switchable)]bool
	alt         bool
	keypad      bool
	otherKeys   int // xterm's modifyOtherKeys
	cursorShape int
	region      string // the parameters of the scrolling region, if there is one
	// The kitty protocol keeps a stack of keyboard flags for each screen.
	mainKeyboard, altKeyboard []int
}

func (m *modeSet) observe(sequence []byte) {
	c, _ := parseCSI(sequence)
	switch {
	case string(sequence) == "\x1bc":
		*m = modeSet{}
	case string(sequence) == "\x1b=", string(sequence) == "\x1b>":
		m.keypad = sequence[1] == '='
	case c.is('?', 'h'), c.is('?', 'l'):
		for _, mode := range c.numbers() {
			m.set(mode, c.final == 'h')
		}
	case c.is('>', 'm') && c.number(0) == 4:
		m.otherKeys = c.number(1)
	case c.final == 'q' && c.intermediate == ' ':
		m.cursorShape = c.number(0)
	case c.is(0, 'r'):
		m.region = string(c.params)
	case c.final == 'u':
		m.observeKeyboard(c)
	}
}

func (m *modeSet) set(mode int, on bool) {
	if i := slices.Index(switchable[:], mode); i >= 0 {
		m.flipped[i] = on != onByDefault(mode)
	} else if isAltScreen(mode) {
		m.alt = on
	}
}

func (m *modeSet) isOn(mode int) (on, known bool) {
	i := slices.Index(switchable[:], mode)
	return i >= 0 && m.flipped[i] != onByDefault(mode), i >= 0
}

func (m *modeSet) observeKeyboard(c csi) {
	stack := &m.mainKeyboard
	if m.alt {
		stack = &m.altKeyboard
	}
	keep := len(*stack)
	switch c.prefix {
	case '<':
		*stack = (*stack)[:max(0, keep-max(1, c.number(0)))]
	case '=':
		*stack = append((*stack)[:max(0, keep-1)], c.number(0))
	case '>':
		*stack = append((*stack)[max(0, keep+1-maxKeyboardStack):], c.number(0))
	}
}

func pushKeyboard(out *strings.Builder, stack []int) {
	for _, flags := range stack {
		fmt.Fprintf(out, "\x1b[>%du", flags)
	}
}

func popKeyboard(out *strings.Builder, stack []int) {
	if len(stack) > 0 {
		fmt.Fprintf(out, "\x1b[<%du", len(stack))
	}
}

// switchAll writes the settings that differ from a fresh terminal's, or their opposites.
func (m *modeSet) switchAll(out *strings.Builder, undo bool) {
	choose := func(set, unset string) {
		if undo {
			set = unset
		}
		out.WriteString(set)
	}
	for i, mode := range switchable {
		if !m.flipped[i] {
			continue
		}
		set, unset := fmt.Sprintf("\x1b[?%dh", mode), fmt.Sprintf("\x1b[?%dl", mode)
		if onByDefault(mode) {
			set, unset = unset, set
		}
		choose(set, unset)
	}
	if m.keypad {
		choose("\x1b=", "\x1b>")
	}
	if m.otherKeys != 0 {
		choose(fmt.Sprintf("\x1b[>4;%dm", m.otherKeys), "\x1b[>4m")
	}
	if m.cursorShape != 0 {
		choose(fmt.Sprintf("\x1b[%d q", m.cursorShape), "\x1b[0 q")
	}
	if m.region != "" {
		// Setting the region moves the cursor, so it is saved around that.
		choose("\x1b7\x1b["+m.region+"r\x1b8", "\x1b7\x1b[r\x1b8")
	}
}

// undo returns the output that makes the terminal fit for a shell again.
func (m *modeSet) undo() []byte {
	var out strings.Builder
	out.WriteString("\x1b[?2026l") // the program may have been cut off in a synchronized update
	m.switchAll(&out, true)
	if m.alt {
		popKeyboard(&out, m.altKeyboard)
		out.WriteString("\x1b[?1049l")
	}
	popKeyboard(&out, m.mainKeyboard)
	out.WriteString("\x1b[m")
	return []byte(out.String())
}
