package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// outsideStrings calls visit at each byte of JSON that is not in a string, and
// returns the text as visit changed it.
func outsideStrings(content string, visit func(rest []byte)) string {
	data := []byte(content)
	inString := false
	for i := 0; i < len(data); i++ {
		switch {
		case data[i] == '"':
			inString = !inString
		case !inString:
			visit(data[i:])
		case data[i] == '\\':
			i++
		}
	}
	return string(data)
}

// blankComments turns the comments that editors allow in JSON into spaces,
// which keeps every offset.
func blankComments(content string) string {
	return outsideStrings(content, func(rest []byte) {
		length := 0
		if bytes.HasPrefix(rest, []byte("//")) {
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			length = len(line)
		} else if body, ok := bytes.CutPrefix(rest, []byte("/*")); ok {
			body, _, _ = bytes.Cut(body, []byte("*/"))
			length = min(len(body)+len("/**/"), len(rest))
		}
		for i := range length {
			rest[i] = ' '
		}
	})
}

func blankTrailingCommas(content string) string {
	return outsideStrings(content, func(rest []byte) {
		if rest[0] != ',' {
			return
		}
		if next := bytes.TrimSpace(rest[1:]); len(next) > 0 && (next[0] == '}' || next[0] == ']') {
			rest[0] = ' '
		}
	})
}

type jsonBuilder struct {
	*builder
	tokens *json.Decoder
}

func parseJSON(path, content string) (*node, error) {
	b := jsonBuilder{newBuilder(path, content), json.NewDecoder(strings.NewReader(content))}
	// Only a pass over the whole text reports where a syntax error is.
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(content), new(json.RawMessage)); errors.As(err, &syntax) {
		line := b.lineAt(int(syntax.Offset) - 1)
		return nil, b.errorf(line, "this is not valid JSON: %v%s", err, pasteAdvice(lineOf(content, line)))
	}
	b.tokens.UseNumber()
	return b.value(0)
}

func (b jsonBuilder) value(depth int) (*node, error) {
	token, err := b.tokens.Token()
	if err != nil {
		return nil, b.errorf(0, "%v", err)
	}
	n, err := b.node(b.lineAt(int(b.tokens.InputOffset())-1), depth)
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		n.kind, n.text = kindString, token
	case json.Number:
		n.kind, n.text = kindString, token.String()
	case bool:
		n.kind = kindBool
	case json.Delim:
		if token == '[' {
			n.kind = kindList
		}
		return n, b.children(n, depth+1)
	default:
		n.kind = kindNull
	}
	return n, nil
}

func (b jsonBuilder) children(n *node, depth int) error {
	for b.tokens.More() {
		key := ""
		if n.kind == kindTable {
			token, _ := b.tokens.Token() // the syntax has been checked
			key, _ = token.(string)
		}
		child, err := b.value(depth)
		if err != nil {
			return err
		}
		child.key = key
		n.children = append(n.children, child)
	}
	_, err := b.tokens.Token()
	return err
}
