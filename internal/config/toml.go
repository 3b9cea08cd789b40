package config

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML reads a file twice. The syntax tree has the lines, and is cheap to
// hold to the limits; the library's decoder then judges what is valid TOML.
func parseTOML(path, content string) (*node, error) {
	b := &tomlBuilder{builder: newBuilder(path, content), index: map[tableKey]*node{}}
	root := &node{kind: kindTable, line: 1}
	table, depth := root, 0
	var parser unstable.Parser
	parser.Reset([]byte(content))
	for parser.NextExpression() {
		var err error
		if expr := parser.Expression(); expr.Kind == unstable.KeyValue {
			err = b.keyValue(table, depth, expr)
		} else {
			table, depth, err = b.header(root, expr)
		}
		if err != nil {
			return nil, err
		}
	}
	var discarded map[string]any
	if err := toml.Unmarshal([]byte(content), &discarded); err != nil {
		return nil, b.syntaxError(content, err)
	}
	return root, nil
}

type tomlBuilder struct {
	*builder
	index map[tableKey]*node
}

type tableKey struct {
	table *node
	key   string
}

// walk follows a dotted key down from table, adding what is not there yet.
func (b *tomlBuilder) walk(table *node, depth int, expr *unstable.Node) (*node, int, error) {
	for parts := expr.Key(); parts.Next(); {
		depth++
		at := tableKey{table, string(parts.Node().Data)}
		child := b.index[at]
		if child == nil {
			var err error
			if child, err = b.node(b.lineAt(int(parts.Node().Raw.Offset)), depth); err != nil {
				return nil, 0, err
			}
			child.key = at.key
			table.children = append(table.children, child)
			b.index[at] = child
		}
		table = child
	}
	return table, depth, nil
}

func (b *tomlBuilder) header(root *node, expr *unstable.Node) (*node, int, error) {
	table, depth, err := b.walk(root, 0, expr)
	if err != nil || expr.Kind == unstable.Table {
		return table, depth, err
	}
	item, err := b.node(table.line, depth+1)
	table.kind, table.children = kindList, append(table.children, item)
	return item, depth + 1, err
}

func (b *tomlBuilder) keyValue(table *node, depth int, expr *unstable.Node) error {
	n, depth, err := b.walk(table, depth, expr)
	if err != nil {
		return err
	}
	return b.fill(n, depth, expr.Value())
}

func (b *tomlBuilder) fill(n *node, depth int, value *unstable.Node) error {
	n.text = string(value.Data)
	switch value.Kind {
	case unstable.String:
		n.kind = kindString
	case unstable.Integer, unstable.Float:
		n.kind = kindNumber
	case unstable.Bool:
		n.kind = kindBool
	case unstable.Array:
		n.kind = kindList
		for items := value.Children(); items.Next(); {
			if err := b.item(n, depth+1, items.Node()); err != nil {
				return err
			}
		}
	case unstable.InlineTable:
		for pairs := value.Children(); pairs.Next(); {
			if err := b.keyValue(n, depth, pairs.Node()); err != nil {
				return err
			}
		}
	default:
		n.kind = kindDate
	}
	return nil
}

func (b *tomlBuilder) item(list *node, depth int, value *unstable.Node) error {
	item, err := b.node(max(list.line, b.lineAt(int(value.Raw.Offset))), depth)
	if err != nil {
		return err
	}
	list.children = append(list.children, item)
	return b.fill(item, depth, value)
}

func (b *tomlBuilder) syntaxError(content string, err error) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	var located *toml.DecodeError
	if !errors.As(err, &located) {
		return b.errorf(0, "%s", cause)
	}
	line, _ := located.Position()
	return b.errorf(line, "%s", cause+tomlAdvice(lineOf(content, line), cause))
}

func tomlAdvice(line, cause string) string {
	_, value, assigns := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	switch {
	case strings.Contains(cause, "already"):
		return ""
	case pasteAdvice(line) != "":
		return pasteAdvice(line)
	case strings.Contains(cause, "escape"):
		return `; put a value with backslashes in single quotes, as in 'C:\dir'`
	case assigns && value != "" && !strings.ContainsAny(value, `"'[{`):
		return `; text needs quotes, as in grace = "5s"`
	}
	return ""
}
