package check

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Compilers put the error that matters first and test runners put it last.
const (
	headBytes = 4 << 10
	tailBytes = 12 << 10
)

// An excerpt is a writer that keeps the start and the end of what it is given.
type excerpt struct {
	head, tail []byte
	total      int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	toHead := min(len(p), headBytes-len(e.head))
	e.head = append(e.head, p[:toHead]...)
	e.tail = append(e.tail, p[max(toHead, len(p)-tailBytes):]...)
	// Trimming only at twice the size copies each byte at most once.
	if len(e.tail) > 2*tailBytes {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-tailBytes:]...)
	}
	return len(p), nil
}

// String returns what was kept as plain UTF-8, and says how much was not.
func (e *excerpt) String() string {
	tail := e.tail[max(0, len(e.tail)-tailBytes):]
	omitted := e.total - int64(len(e.head)+len(tail))
	if omitted == 0 {
		return plain(string(e.head) + string(tail))
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", plain(string(e.head)), omitted, plain(string(tail)))
}

// plain goes line by line, so that an escape sequence that never ends hides
// one line and not the rest.
func plain(output string) string {
	lines := strings.Split(strings.ToValidUTF8(output, "\uFFFD"), "\n")
	for i, line := range lines {
		lines[i] = ansi.Strip(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}
