package text

import (
	"slices"
	"testing"
)

func TestWords(t *testing.T) {
	for line, want := range map[string][]string{
		`claude  --model=opus "it's broken; why?" ''`: {"claude", "--model=opus", "it's broken; why?", ""},
		`pi 'costs $5'`: {"pi", "costs $5"},
		`make && pi`:    nil,
		`pi "$HOME"`:    nil,
		`KEY=1 pi`:      nil,
		`pi "open`:      nil,
	} {
		if got, ok := Words(line); ok != (want != nil) || ok && !slices.Equal(got, want) {
			t.Errorf("Words(%s) = %q, %v; want %q", line, got, ok, want)
		}
	}
}
