package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belay-cli/belay/internal/text"
)

// maxWarnings keeps a file that is not belay's at all from flooding the terminal.
const maxWarnings = 20

// A decoder turns one file's nodes into typed values. It keeps the first error
// and goes on with zero values, so that its callers read as a list of keys.
type decoder struct {
	path     string
	err      error
	warnings []string
}

// A field is a node with the dotted name by which messages call it.
type field struct {
	*node
	name string
}

func (f field) child(n *node, key string) field {
	if f.name == "" {
		return field{n, key}
	}
	return field{n, f.name + "." + key}
}

// keys says what to do with each key that a table may have.
type keys map[string]func(field)

func (d *decoder) problem(f field, format string, args ...any) *FileError {
	cause := strings.TrimSpace(f.name + " " + fmt.Sprintf(format, args...))
	return &FileError{Path: d.path, Line: f.line, Cause: cause}
}

func (d *decoder) failf(f field, format string, args ...any) {
	if d.err == nil {
		d.err = d.problem(f, format, args...)
	}
}

func (d *decoder) warnf(f field, format string, args ...any) {
	if len(d.warnings) < maxWarnings {
		d.warnings = append(d.warnings, d.problem(f, format, args...).Error())
	}
}

func (d *decoder) is(f field, want kind) bool {
	if f.kind != want {
		d.failf(f, "must be %s, not %s", want, f.kind)
	}
	return f.kind == want
}

// fold makes the spellings of one key equal: log_limit, Log-Limit and logLimit.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// table decodes a table with fixed keys, and returns the fields that it does not know.
func (d *decoder) table(f field, known keys) (unknown []field) {
	spelling := make(map[string]string, len(known))
	for key := range known {
		spelling[fold(key)] = key
	}
	d.entries(f, fold, func(entry field) {
		if key, ok := spelling[fold(entry.key)]; ok {
			known[key](f.child(entry.node, key))
		} else {
			unknown = append(unknown, entry)
		}
	})
	return unknown
}

// entries visits a table's fields, and fails on two whose keys are the same after same.
func (d *decoder) entries(f field, same func(string) string, visit func(field)) {
	if !d.is(f, kindTable) {
		return
	}
	first := make(map[string]*node, len(f.children))
	for _, n := range f.children {
		entry := f.child(n, n.key)
		if earlier := first[same(n.key)]; earlier != nil {
			d.failf(entry, "is already set, as %s on line %d", earlier.key, earlier.line)
		}
		first[same(n.key)] = n
		visit(entry)
	}
}

func (d *decoder) string(f field) string {
	if !d.is(f, kindString) {
		return ""
	}
	if strings.Contains(f.text, "\x00") {
		d.failf(f, "has a NUL character")
	}
	return f.text
}

// word reads a name, around which spaces mean nothing.
func (d *decoder) word(f field) string { return strings.TrimSpace(d.string(f)) }

// list reads a list of strings. A lone string is a list of one.
func (d *decoder) list(f field) []string {
	if f.kind == kindString {
		return []string{d.string(f)}
	}
	if !d.is(f, kindList) {
		return nil
	}
	items := make([]string, len(f.children))
	for i, n := range f.children {
		items[i] = d.string(field{n, "each item of " + f.name})
	}
	return items
}

// words reads a list without its blank items and the spaces around the others.
func (d *decoder) words(f field) []string {
	var words []string
	for _, item := range d.list(f) {
		if item = strings.TrimSpace(item); item != "" {
			words = append(words, item)
		}
	}
	return words
}

func (d *decoder) bool(f field) bool {
	switch strings.ToLower(strings.TrimSpace(f.text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	d.failf(f, "must be true or false")
	return false
}

func (d *decoder) number(f field) float64 {
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(f.text), "_", ""), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		d.failf(f, "must be a number, zero or more")
		return 0
	}
	return n
}

func (d *decoder) count(f field, limit int) int {
	n := d.number(f)
	if n != math.Trunc(n) || n > float64(limit) {
		d.failf(f, "must be a whole number from 0 to %d", limit)
		return 0
	}
	return int(n)
}

func (d *decoder) duration(f field) time.Duration {
	if f.kind == kindNumber && f.text != "0" {
		d.failf(f, `needs a unit and quotes, as in "%ss" or "%sd"`, f.text, f.text)
	} else if f.kind != kindNumber && d.is(f, kindString) {
		value, err := text.ParseDuration(f.text)
		if err != nil {
			d.failf(f, "is wrong: %v", err)
		}
		return value
	}
	return 0
}

func (d *decoder) size(f field) int64 {
	written := strings.ReplaceAll(f.text, "_", "")
	if f.kind != kindNumber {
		written = d.string(f)
	}
	value, err := text.ParseSize(written)
	if err != nil {
		d.failf(f, "is wrong: %v", err)
	}
	return value
}

func oneOf[T ~string](d *decoder, f field, choices ...T) T {
	word := d.word(f)
	i := slices.IndexFunc(choices, func(choice T) bool { return fold(string(choice)) == fold(word) })
	if i < 0 {
		d.failf(f, "must be one of %q, not %q", choices, word)
		return choices[0]
	}
	return choices[i]
}
