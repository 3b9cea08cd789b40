package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readMeta reads the first of root's .meta files. They belong to other tools:
//
//	{"projects": {"web": URL, "api": {"repo": URL, "path": "services/api", "tags": ["go"]}}}
//
// so keys that belay does not know pass in silence, unless they look misspelt.
func readMeta(root string) ([]declaredRepo, error) {
	for _, name := range []string{".meta", ".meta.json", ".meta.yaml", ".meta.yml"} {
		path := filepath.Join(root, name)
		// Unrelated tools keep a folder called .meta.
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		content, err := ReadText(path)
		if err != nil {
			return nil, err
		}
		doc, err := parseMeta(path, content)
		if err != nil {
			return nil, err
		}
		return decodeMeta(path, doc)
	}
	return nil, nil
}

func parseMeta(path, content string) (*node, error) {
	bare := blankComments(content)
	if !strings.HasPrefix(strings.TrimSpace(bare), "{") {
		return parseYAML(path, content)
	}
	doc, err := parseJSON(path, blankTrailingCommas(bare))
	if err != nil && strings.HasPrefix(filepath.Ext(path), ".y") {
		// Braces also open a YAML table, whose keys need no quotes.
		return parseYAML(path, content)
	}
	return doc, err
}

func decodeMeta(path string, doc *node) ([]declaredRepo, error) {
	if doc.kind != kindTable {
		return nil, nil
	}
	d := &decoder{path: path}
	var repos []declaredRepo
	d.foreignTable(field{node: doc}, keys{"projects": func(f field) {
		d.entries(f, strings.TrimSpace, func(entry field) {
			repo := d.newRepo(entry)
			switch entry.kind {
			case kindNull:
			case kindTable:
				d.foreignTable(entry, d.repoKeys(&repo))
			default:
				repo.URL = d.word(entry)
			}
			repos = append(repos, repo)
		})
	}})
	return repos, d.err
}

// foreignTable decodes a table of another tool's. A null is a key left out.
func (d *decoder) foreignTable(f field, known keys) {
	f.node = &node{kind: f.kind, line: f.line, children: slices.DeleteFunc(f.children, func(n *node) bool {
		return n.kind == kindNull
	})}
	for _, entry := range d.table(f, known) {
		near := nearest(entry.key, slices.Sorted(maps.Keys(known)))
		isSet := slices.ContainsFunc(f.children, func(n *node) bool { return fold(n.key) == near })
		if near != "" && !isSet && editDistance([]rune(fold(entry.key)), []rune(near)) == 1 {
			d.failf(entry, "is not a known key; did you mean %s?", near)
		}
	}
}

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
		return nil, b.errorf(b.lineAt(int(syntax.Offset)-1), "this is not valid JSON: %v", err)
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

func parseYAML(path, content string) (*node, error) {
	b := newBuilder(path, content)
	var doc yaml.Node
	err := yaml.NewDecoder(strings.NewReader(content)).Decode(&doc)
	if errors.Is(err, io.EOF) {
		return &node{kind: kindNull}, nil
	}
	if err != nil {
		// The library gives the line only in its message: "yaml: line 3: cause".
		cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
		if where, rest, ok := strings.Cut(cause, ": "); ok && strings.HasPrefix(where, "line ") {
			line, _ = strconv.Atoi(strings.TrimPrefix(where, "line "))
			cause = rest
		}
		return nil, b.errorf(line, "this is not valid YAML: %s", cause)
	}
	return b.fromYAML(doc.Content[0], 0)
}

// fromYAML expands aliases as it goes; the limits end one that loops or multiplies.
func (b *builder) fromYAML(y *yaml.Node, depth int) (*node, error) {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n, err := b.node(y.Line, depth)
	if err != nil {
		return nil, err
	}
	switch {
	case y.Kind == yaml.MappingNode:
		return n, b.yamlTable(n, y.Content, depth+1)
	case y.Kind == yaml.SequenceNode:
		n.kind = kindList
		for _, item := range y.Content {
			child, err := b.fromYAML(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
	case y.ShortTag() == "!!null":
		n.kind = kindNull
	default:
		n.kind, n.text = kindString, y.Value
	}
	return n, nil
}

func (b *builder) yamlTable(table *node, pairs []*yaml.Node, depth int) error {
	var merged []*node
	isSet := map[string]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		child, err := b.fromYAML(pair[1], depth)
		if err != nil {
			return err
		}
		child.key, child.line = pair[0].Value, pair[0].Line
		switch {
		case pair[0].ShortTag() != "!!merge":
			table.children, isSet[child.key] = append(table.children, child), true
		case child.kind == kindList:
			merged = append(merged, child.children...)
		default:
			merged = append(merged, child)
		}
	}
	for _, defaults := range merged {
		for _, child := range defaults.children {
			if !isSet[child.key] {
				table.children, isSet[child.key] = append(table.children, child), true
			}
		}
	}
	return nil
}
