package term

import (
	"fmt"
	"io"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// historyCells bounds the lines kept above the screen: 400 of them at 120 columns.
const historyCells = 48_000

// grid is the emulator proper, with what it takes to draw it somewhere else.
type grid struct {
	*vt.Emulator
	pen uv.Style // the emulator does not reveal its own
}

func newGrid(size Size) *grid {
	g := new(grid)
	g.reset(size)
	return g
}

func (g *grid) reset(size Size) {
	*g = grid{Emulator: vt.NewEmulator(size.Columns, size.Rows)}
	g.SetScrollbackSize(historyCells / max(80, size.Columns))
	// Screen answers queries itself. An answer of the emulator's would block until read.
	if answers, ok := g.InputPipe().(io.Closer); ok {
		_ = answers.Close()
	}
	// A handler that returns false leaves the sequence to the emulator's own.
	g.RegisterCsiHandler('m', func(params ansi.Params) bool {
		uv.ReadStyle(params, &g.pen)
		return false
	})
	g.RegisterCsiHandler('J', func(params ansi.Params) bool {
		const historyOnly = 3 // the emulator would clear the screen as well
		n, _, _ := params.Param(0, 0)
		if n == historyOnly {
			g.ClearScrollback()
		}
		return n == historyOnly
	})
}

// write emulates output. The output is a stranger's and the process holds a job,
// so a fault in the emulator costs the picture and nothing more.
func (g *grid) write(output []byte) {
	defer func() {
		if recover() != nil {
			g.reset(Size{Columns: g.Width(), Rows: g.Height()})
		}
	}()
	_, _ = g.Write(output) // fails only once closed
}

func (g *grid) clear() {
	g.write([]byte("\x1b[m\x1b[r\x1b[H\x1b[2J\x1b[3J"))
}

// resize would lose the bottom rows of a screen that shrinks, so with scroll the
// top ones go to the history instead, as in a real terminal.
func (g *grid) resize(size Size, scroll bool) {
	at := g.CursorPosition()
	if excess := at.Y + 1 - size.Rows; scroll && excess > 0 {
		g.write(fmt.Appendf(nil, "\x1b[r\x1b[%dS\x1b[%d;%dH", excess, size.Rows, at.X+1))
	}
	g.Resize(size.Columns, size.Rows)
	g.SetScrollbackSize(historyCells / max(80, size.Columns))
}

// row returns row y without its trailing blanks.
func (g *grid) row(y int) uv.Line {
	line := make(uv.Line, g.Width())
	end := 0
	for x := range line {
		line[x] = *g.CellAt(x, y)
		if !line[x].Equal(&uv.EmptyCell) {
			end = x + 1
		}
	}
	return line[:end]
}

func (g *grid) text() []string {
	rows := make([]string, g.Height())
	end := 0
	for y := range rows {
		if rows[y] = strings.TrimRight(g.row(y).String(), " "); rows[y] != "" {
			end = y + 1
		}
	}
	return rows[:end]
}

// draw returns output that paints the grid from the top of a clear screen. It
// moves the cursor relatively, so it still makes sense at another height.
func (g *grid) draw(history bool) string {
	var lines []string
	if history {
		for _, line := range g.Scrollback().Lines() {
			lines = append(lines, line.Render())
		}
	}
	above, cursor := len(lines), g.CursorPosition()
	for y := range g.Height() {
		lines = append(lines, g.row(y).Render())
	}
	// Blank last rows are needed only to push the history out of view.
	for above == 0 && len(lines) > cursor.Y+1 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	out := strings.Join(lines, "\r\n") + "\r"
	if up := len(lines) - 1 - above - cursor.Y; up > 0 {
		out += ansi.CursorUp(up)
	}
	if cursor.X > 0 {
		out += ansi.CursorForward(cursor.X)
	}
	return out + g.pen.String()
}
