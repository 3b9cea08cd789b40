package text

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func awkward() *rapid.Generator[string] {
	pieces := []string{"a", "7", " ", "'", `"`, `\`, "$(x)", "*", "~", "=", "!", "\n", "\t", "\x1b[2J", "\u009b", "\u202e", "é", "\xff"}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(parts []string) string { return strings.Join(parts, "") })
}

func TestShownTextCannotCommandATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := awkward().Draw(t, "s")
		for _, shown := range []string{Escape(s), Quote(s), strings.NewReplacer("\n", "", "\t", "").Replace(EscapeLines(s))} {
			if !utf8.ValidString(shown) || strings.ContainsAny(shown, "\n\t\x1b\u009b\u202e") {
				t.Fatalf("%q is shown as %q", s, shown)
			}
		}
	})
}

func TestQuotedWordsComeBackFromAShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("bash is not installed")
	}
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(awkward(), 1, 6).Draw(t, "words")
		output, err := exec.Command("bash", "-c", `printf '%s\0' `+Quote(words...)+" "+QuoteSh(words[0])).Output()
		if got := strings.Split(string(output), "\x00"); err != nil || !slices.Equal(got, append(words, words[0], "")) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestParseDuration(t *testing.T) {
	for s, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "500ms": 500 * time.Millisecond, " 30 S ": 30 * time.Second, "1.5h": 90 * time.Minute,
		"1h 30m": 90 * time.Minute, "14d": 14 * day, "2 weeks": 14 * day,
	} {
		if got, err := ParseDuration(s); got != want || err != nil {
			t.Errorf("%q: got %v, %v", s, got, err)
		}
	}
	for _, s := range []string{"", "5", "s", "-1s", "1 0s", "1,5s", "1.2.3s", "5 months", "1e3s", "999999999d"} {
		if got, err := ParseDuration(s); err == nil {
			t.Errorf("%q: got %v", s, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, time.Hour, day}).Draw(t, "unit")
		d := unit * time.Duration(rapid.IntRange(0, 10_000).Draw(t, "count"))
		if got, err := ParseDuration(Duration(d)); got != d || err != nil {
			t.Fatalf("%s came back as %v, %v", Duration(d), got, err)
		}
	})
}

func TestParseSize(t *testing.T) {
	for s, want := range map[string]int64{"4096": 4096, "4MiB": 4 << 20, "2G": 2 << 30, "1.5 kb": 1536, "10b": 10} {
		if got, err := ParseSize(s); got != want || err != nil {
			t.Errorf("%q: got %v, %v", s, got, err)
		}
	}
	for _, s := range []string{"", "M", "-1", "4X", "4ib", "1M1K", "1 0", "99999999T"} {
		if got, err := ParseSize(s); err == nil {
			t.Errorf("%q: got %v", s, got)
		}
	}
}
