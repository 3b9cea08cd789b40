package picker

import "fmt"

// A pager shows a text over the whole screen: a diff, the keys or a long error.
type pager struct {
	title string
	lines []line
	top   int
	left  int
}

const sidewaysStep = 20

func helpPager() *pager {
	p := &pager{title: "Keys"}
	add := func(key, help string) {
		p.lines = append(p.lines, line{{fmt.Sprintf("  %-7s", key), bold}, {help, plain}})
	}
	add("↑ ↓", "move; so do j k, PgUp PgDn and g G")
	for _, b := range bindings() {
		add(b.keys[0], b.help)
	}
	add("q", "quit; detached jobs go on running")
	return p
}

func (m *model) pageHeight() int { return max(m.height-2, 1) }

func (m *model) pressInPager(key string) {
	p := m.pager
	if by, ok := motion(key, m.pageHeight(), len(p.lines)); ok {
		p.top = max(0, min(p.top+by, len(p.lines)-m.pageHeight()))
		return
	}
	switch key {
	case "right", "l":
		p.left += sidewaysStep
	case "left", "h":
		p.left = max(0, p.left-sidewaysStep)
	case "q", "esc", "enter", "?":
		m.pager = nil
	}
}

func (m *model) pagerLines() []line {
	p, height := m.pager, m.pageHeight()
	end := min(p.top+height, len(p.lines))
	lines := []line{{{p.title, bold}}}
	for _, l := range p.lines[min(p.top, end):end] {
		lines = append(lines, l.skip(p.left))
	}
	footer := legend("q back")
	if len(p.lines) > height {
		footer = append(legend("q back", "↑↓←→ scroll", "space page"), span{fmt.Sprintf("%d/%d", end, len(p.lines)), dim})
	}
	return append(fill(lines, height+1), footer)
}
