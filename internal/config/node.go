package config

import (
	"fmt"
	"slices"
	"strings"
)

// A node is a value of a TOML, JSON or YAML file that remembers its line, so
// that one decoder serves all three and every error can point at its cause.
type node struct {
	kind     kind
	key      string // its name in the table that holds it
	line     int
	text     string  // of a scalar
	children []*node // of a list or a table, in the file's order
}

type kind string

// Each kind's value is how an error names it.
const (
	kindString kind = "a string"
	kindNumber kind = "a number"
	kindBool   kind = "true or false"
	kindDate   kind = "a date"
	kindNull   kind = "nothing"
	kindList   kind = "a list"
	kindTable  kind = "a table"
)

// A builder makes one file's nodes, and holds the file to the limits.
type builder struct {
	path     string
	newlines []int
	count    int
}

func newBuilder(path, content string) *builder {
	b := &builder{path: path}
	for i := range len(content) {
		if content[i] == '\n' {
			b.newlines = append(b.newlines, i)
		}
	}
	return b
}

func (b *builder) lineAt(offset int) int {
	before, _ := slices.BinarySearch(b.newlines, offset)
	return before + 1
}

func (b *builder) errorf(line int, format string, args ...any) error {
	return &FileError{Path: b.path, Line: line, Cause: fmt.Sprintf(format, args...)}
}

func (b *builder) node(line, depth int) (*node, error) {
	b.count++
	if b.count > maxValues {
		return nil, b.errorf(line, "the file has more than the limit of %d values", maxValues)
	}
	if depth > maxDepth {
		return nil, b.errorf(line, "values are nested deeper than the limit of %d levels", maxDepth)
	}
	return &node{kind: kindTable, line: line}, nil
}

// lineOf returns a line of content by its number, or "".
func lineOf(content string, number int) string {
	if lines := strings.Split(content, "\n"); number >= 1 && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// pasteAdvice recognises what copying from a page leaves in a line that would
// not parse, since a parser's own words say little about it.
func pasteAdvice(line string) string {
	switch {
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	case strings.ContainsAny(line, "“”‘’"):
		return `; use straight quotes (")`
	case strings.Contains(line, "\u00a0"):
		return "; the line has a no-break space"
	}
	return ""
}
