package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A syntax is the JSON that an agent accepts.
type syntax bool

const (
	strict       syntax = false
	withComments syntax = true // and commas before a closing bracket
)

const space = " \t\r\n"

// keptDepth is how deep nodes are recorded: hooks.EVENT[i].hooks[j].command.
const keptDepth = 6

// A document is JSON text with the position of each value.
type document struct {
	text  string
	plain []byte // text with spaces for its comments
	root  *node
}

// A node is a value at text[start:end].
type node struct {
	key        string
	from       int // where its key begins, if it has one
	start, end int
	parent     *node
	children   []*node
}

func parse(text string, s syntax) (*document, error) {
	doc := &document{text: text, plain: []byte(text)}
	if strings.HasPrefix(text, byteOrderMark) {
		copy(doc.plain, "   ")
	}
	standard := doc.plain
	if s == withComments {
		blankComments(doc.plain)
		standard = withoutTrailingCommas(doc.plain)
	}
	if !json.Valid(standard) {
		return nil, describe(standard)
	}
	doc.root = &node{}
	if err := doc.read(json.NewDecoder(bytes.NewReader(standard)), doc.root, 0); err != nil {
		return nil, err
	}
	if text[doc.root.start] != '{' {
		return nil, errors.New("it does not hold a JSON object")
	}
	return doc, nil
}

// describe says where data stops being JSON.
func describe(data []byte) error {
	err := json.Unmarshal(data, new(json.RawMessage))
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:max(0, bad.Offset-1)], []byte("\n")), err)
	}
	return err
}

// read fills in n from the decoder's next value.
func (doc *document) read(in *json.Decoder, n *node, depth int) error {
	n.start = doc.skip(int(in.InputOffset()), space+",:")
	defer func() { n.end = int(in.InputOffset()) }()
	bracket := doc.plain[n.start]
	if depth >= keptDepth || bracket != '{' && bracket != '[' {
		return in.Decode(new(json.RawMessage))
	}
	if _, err := in.Token(); err != nil {
		return err
	}
	for in.More() {
		child := &node{parent: n, from: doc.skip(int(in.InputOffset()), space+",")}
		if bracket == '{' {
			key, err := in.Token()
			if err != nil {
				return err
			}
			child.key, _ = key.(string)
		}
		if err := doc.read(in, child, depth+1); err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	_, err := in.Token()
	return err
}

// skip returns the first position from i on that is in no comment and holds none
// of chars.
func (doc *document) skip(i int, chars string) int {
	return len(doc.plain) - len(bytes.TrimLeft(doc.plain[i:], chars))
}

// outsideStrings calls visit with each position of data that is in no string.
func outsideStrings(data []byte, visit func(i int)) {
	inString := false
	for i := 0; i < len(data); i++ {
		switch {
		case inString && data[i] == '\\':
			i++
		case data[i] == '"':
			inString = !inString
		case !inString:
			visit(i)
		}
	}
}

func blankComments(data []byte) {
	outsideStrings(data, func(i int) {
		var comment []byte
		if rest := data[i:]; bytes.HasPrefix(rest, []byte("//")) {
			comment, _, _ = bytes.Cut(rest, []byte("\n"))
		} else if bytes.HasPrefix(rest, []byte("/*")) {
			if end := bytes.Index(rest[2:], []byte("*/")); end >= 0 {
				comment = rest[:end+4]
			} else {
				clear(rest[1:]) // never closed: an error here, and no second search
			}
		}
		for j, c := range comment {
			if c != '\n' {
				comment[j] = ' '
			}
		}
	})
}

func withoutTrailingCommas(plain []byte) []byte {
	data := slices.Clone(plain)
	outsideStrings(data, func(i int) {
		if data[i] != ']' && data[i] != '}' {
			return
		}
		before, ok := bytes.CutSuffix(bytes.TrimRight(data[:i], space), []byte(","))
		if value := bytes.TrimRight(before, space); ok && len(value) > 0 && !bytes.ContainsAny(value[len(value)-1:], "[{") {
			data[len(before)] = ' '
		}
	})
	return data
}

// member returns the value of key in an object, or nil. Of two, the last counts.
func (n *node) member(key string) *node {
	for _, child := range slices.Backward(n.elements()) {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (doc *document) source(n *node) string { return doc.text[n.start:n.end] }

// string returns n's value if it is a string, or else "".
func (doc *document) string(n *node) (s string) {
	if n != nil {
		_ = json.Unmarshal([]byte(doc.source(n)), &s)
	}
	return s
}
