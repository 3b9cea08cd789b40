package jobterm

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-cli/belay/internal/term"
)

func TestMarkIsFoundWhereverOutputIsCut(t *testing.T) {
	mark := []byte("\x1eMARK")
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"x", "\x1e", "\x1eMA", "\x1eMARx", "007"})).Draw(t, "output"), "")
		stream := []byte(want + "\x1eMARK042late")
		var got, held []byte
		for status := -1; status != 42; {
			if len(stream) == 0 {
				t.Fatal("no status")
			}
			n := rapid.IntRange(1, len(stream)).Draw(t, "read")
			var before []byte
			before, status, held = cutMark(append(bytes.Clone(held), stream[:n]...), mark)
			got, stream = append(got, before...), stream[n:]
		}
		if string(got) != want || string(held)+string(stream) != "late" {
			t.Fatalf("got %q and then %q", got, string(held)+string(stream))
		}
	})
}

func TestEchoIsSetAsideOnce(t *testing.T) {
	kernel, password, editor := term.Discipline{Lines: true, Echo: true}, term.Discipline{Lines: true}, term.Discipline{}
	for _, test := range []struct {
		discipline   term.Discipline
		output, want string
	}{
		{kernel, "ping|ping", "ping"},
		{kernel, "tick|tockping|pong", "tick|tock|pong"},
		{password, "ping", "ping"},
		{editor, "ping|got ping", "got ping"},
		{editor, ">>> ping|pong", "pong"},
		{editor, "got: ping", "got: ping"},
	} {
		echo := NewEcho("ping", ">>> ", Typed{Discipline: test.discipline})
		var got []string
		for line := range strings.SplitSeq(test.output, "|") {
			if rest, left := echo.Remove(line); left {
				got = append(got, rest)
			}
		}
		if strings.Join(got, "|") != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestViewerThatLagsIsOwedARedraw(t *testing.T) {
	terminal := &Terminal{screen: term.NewScreen(term.Size{})}
	terminal.screen.Write([]byte("latest"))
	v := &viewer{wake: make(chan struct{}, 1)}
	for range 3 {
		v.offer(make([]byte, maxLag/2))
	}
	if m := terminal.takeOutput(v); !m.Redraw || !bytes.Contains(m.Output, []byte("latest")) || len(m.Output) > 100 {
		t.Errorf("got %d bytes, redraw %v", len(m.Output), m.Redraw)
	}
	v.offer([]byte("more"))
	if m := terminal.takeOutput(v); m.Redraw || string(m.Output) != "more" {
		t.Errorf("then got %+v", m)
	}
}
