package term

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func screenOf(output ...string) *Screen {
	s := NewScreen(Size{Columns: 20, Rows: 5})
	var splitter Splitter
	for _, piece := range output {
		s.Write(splitter.Whole([]byte(piece)))
	}
	return s
}

func wantText(t *testing.T, s *Screen, want string) {
	t.Helper()
	if got := strings.Join(s.Text(), "|"); got != want {
		t.Errorf("the screen shows %q, want %q", got, want)
	}
}

func TestScreenText(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[2J\x1b[2;3H世界x":                     "|  世界x",
		"1\r\n2\r\n3\r\n4\r\n5\r\n6":              "2|3|4|5|6",
		"\x1b]0;✳ Claude Code\a>":                 ">",
		"caf\xe9 noir\r\n\xff\x81a\xfe\r\nend":    "caf\ufffd noir|\ufffd|end",
		"kept\x1b[3J":                             "kept",
		"main\x1b[?1049halt":                      "alt",
		"main\x1b[?1049h\x1b[3;3Halt\x1b[?1049l!": "main!",
	} {
		wantText(t, screenOf(output), want)
	}
}

func TestScreenAnswersWhatProgramsWaitFor(t *testing.T) {
	got := screenOf().Write([]byte("\x1b[?2004hab\x1b[6n\r\n\x1b[6n\x1b[?2004$p\x1b[?u\x1b[c"))
	if want := "\x1b[1;3R\x1b[2;1R\x1b[?2004;1$y\x1b[?62;22c"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedrawCarriesModesAndTheCoveredScreen(t *testing.T) {
	original := screenOf("shell\r\n\x1b[>1u\x1b[?1049;2004;1006h\x1b[?25l\x1b[>5u\x1b[>4;2m\x1b[2;4r\x1b[3;2H\x1b[1;31meditor")
	redrawn := screenOf(string(original.Redraw(true)))
	if got, want := fmt.Sprint(redrawn.modes), fmt.Sprint(original.modes); got != want {
		t.Errorf("modes %s, want %s", got, want)
	}
	wantText(t, redrawn, "|| editor")
	redrawn.Refresh()
	wantText(t, redrawn, "shell")
	if got, want := fmt.Sprint(redrawn.modes), fmt.Sprint(modeSet{}); got != want {
		t.Errorf("modes after Refresh %s, want %s", got, want)
	}
}

func TestRefreshGoesBelowTheText(t *testing.T) {
	s := screenOf("> input\r\nfooter\x1b[1;3H")
	s.Refresh()
	s.Write([]byte("$"))
	wantText(t, s, "> input|footer|$")
}

func TestRedrawnScreenGoesOnLikeTheOriginal(t *testing.T) {
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{
		"ab", "世", " ", "\r\n", "\r\n", "\x1b[H", "\x1b[3;4H", "\x1b[A", "\x1b[K", "\x1b[2J", "\x1b[1;32m", "\x1b[44m", "\x1b[m", "\x1b[?1049h", "\x1b[?1049l",
	}), 0, 9) // too few to reach the right margin
	rapid.Check(t, func(t *rapid.T) {
		original := screenOf(steps.Draw(t, "before")...)
		redrawn := screenOf(string(original.Redraw(rapid.Bool().Draw(t, "history"))))
		after := []byte("\r" + strings.Join(steps.Draw(t, "after"), ""))
		original.Write(after)
		redrawn.Write(after)
		if !slices.Equal(redrawn.Text(), original.Text()) || redrawn.grid.CursorPosition() != original.grid.CursorPosition() {
			t.Fatalf("got %q, want %q", redrawn.Redraw(false), original.Redraw(false))
		}
	})
}

func TestScreenSurvivesAnyOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := screenOf(anyOutput().Draw(t, "pieces")...)
		s.Resize(Size{Columns: rapid.IntRange(1, 30).Draw(t, "columns"), Rows: rapid.IntRange(1, 8).Draw(t, "rows")})
		s.Redraw(true)
		s.Refresh()
		s.Write([]byte("\x18\x18\x18\x18\x1bcx"))
		if got := s.Text(); !slices.Equal(got, []string{"x"}) {
			t.Fatalf("after a reset the screen shows %q", got)
		}
	})
}

func TestShrinkingKeepsTheLastLines(t *testing.T) {
	s := screenOf("1\r\n2\r\n3\r\n4\r\n5")
	s.Resize(Size{Columns: 20, Rows: 2})
	wantText(t, s, "4|5")
	if redraw := s.Redraw(true); !bytes.Contains(redraw, []byte("1\r\n2\r\n3\r\n4")) {
		t.Errorf("the history is lost: %q", redraw)
	}
}

func TestFloodKeepsItsTailAndTheModesBeforeIt(t *testing.T) {
	s := screenOf("\x1b[?2004h")
	for i := range 200_000 {
		s.Write(fmt.Appendf(nil, "\x1b[32mline\x1b[m %d\r\n", i))
	}
	if s.grid != nil || cap(s.backlog) > 2*maxBacklog || !s.BracketedPaste() {
		t.Errorf("emulated: %v, backlog: %d, paste: %v", s.grid != nil, cap(s.backlog), s.BracketedPaste())
	}
	wantText(t, s, "line 199996|line 199997|line 199998|line 199999")
}

func BenchmarkFlood(b *testing.B) {
	s, chunk := NewScreen(Size{}), bytes.Repeat([]byte("\x1b[32mGET\x1b[m /index.html 200 12ms\r\n"), 100)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		s.Write(chunk)
	}
}
