package check

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExcerptKeepsBothEndsHoweverOutputIsSplit(t *testing.T) {
	var numbers strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&numbers, i)
	}
	rapid.Check(t, func(t *rapid.T) {
		var e excerpt
		written := 0
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, 3*tailBytes), 0, 12).Draw(t, "writes") {
			if n, err := e.Write([]byte(numbers.String()[written : written+size])); n != size || err != nil {
				t.Fatalf("Write of %d bytes = %d, %v", size, n, err)
			}
			written += size
			if len(e.head)+len(e.tail) > headBytes+2*tailBytes {
				t.Fatalf("holds %d bytes", len(e.head)+len(e.tail))
			}
		}
		want := numbers.String()[:written]
		if omitted := written - headBytes - tailBytes; omitted > 0 {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", want[:headBytes], omitted, want[written-tailBytes:])
		}
		if got := e.String(); got != want {
			t.Fatalf("got %d bytes that differ from the %d wanted", len(got), len(want))
		}
	})
}

func TestExcerptIsPlainText(t *testing.T) {
	var e excerpt
	fmt.Fprint(&e, "\x1b[31mFAIL\x1b[0m\r\n\x1b]0;never ended\ncaf\xe9 é\n")
	if got, want := e.String(), "FAIL\n\ncaf\uFFFD é\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTailShowsTheEndOfEachStream(t *testing.T) {
	r := Result{Stdout: "1\n2\n3\n", Stderr: "boom\n"}
	if got, want := r.Tail(2), "--- stdout\n2\n3\n--- stderr\nboom"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
