package joblog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/belay-cli/belay/internal/term"
)

// These keep a digest within a few hundred tokens, and quick to make.
const (
	digestWindow    = 2 << 20
	digestLineWidth = 160
	maxURLs         = 4
	maxErrors       = 5
	maxWarnings     = 3
	maxHighlights   = 4
)

// Digest is what matters in a log, each list holding the latest distinct lines.
type Digest struct {
	URLs       []string `json:"urls"`
	Errors     []string `json:"errors"`
	Warnings   []string `json:"warnings"`
	Highlights []string `json:"highlights"`
}

type vocabulary struct {
	url, localURL, none, failure, warning, highlight, passed, digits *regexp.Regexp
	// stems has a part of every failure, warning and highlight, to spare most lines the patterns.
	stems []string
}

// All but url are matched against lower-case text.
var words = sync.OnceValue(func() vocabulary {
	const (
		trouble = `(?:errors?|err|failed|failures?|failing|fails?|warnings?|problems?|exceptions?)`
		// A word inside a path, a file name or a flag reports nothing.
		before = `(?:^|[^\w/.\\-])`
		after  = `(?:$|[^\w/.\\-]|\.(?:$|\W))`
	)
	return vocabulary{
		stems: strings.Fields(`err exception fatal panic traceback fail fault found denied find already eaddr econn enoent eacces
			✗ ✘ ✖ warn deprecated ⚠ ready listening serving running started compiled built finished done succe pass watching ok`),
		url:      regexp.MustCompile(`\b(?:https?|wss?)://[^\s"'<>` + "`" + `│]+`),
		localURL: regexp.MustCompile(`^\w+://(?:localhost|127\.|0\.0\.0\.0|\[::1?\]|[^/]+:\d+)`),
		none: regexp.MustCompile(`(?:^|[^\w:.])(?:0|no|zero|without) (?:tests? |suites? )?` + trouble + `\b(?: (?:or|and) ` + trouble + `)?` +
			`|\b` + trouble + `(?:"?\s*[:=]\s*(?:0|none|null|nil|<nil>|false)(?:$|[\s,;)}])|\s+0\s*(?:$|[,;|]))`),
		failure: regexp.MustCompile(before + `(?:\w*errors?|err!|\w*exception|fatal|panic|panicked|traceback|fail|fail(?:ed|ing|ures?)|` +
			`segmentation fault|command not found|permission denied|cannot find module|address already in use|` +
			`eaddrinuse|econnrefused|enoent|eacces)` + after + `|^\s*(?:✗|✘|✖|not ok )`),
		warning: regexp.MustCompile(before + `(?:warn|\w*warnings?|deprecated)` + after + `|⚠`),
		highlight: regexp.MustCompile(before + `(?:ready|listening|serving|running (?:on|at)|started|compiled|built|finished|done in|` +
			`succe(?:ss|ssful|ssfully|eded)|passed|passing|watching)` + after + `|^ok\s`),
		passed: regexp.MustCompile(`^\s*(?:✓|✔|√|ok \d|--- pass|=== run|pass\s)|\.\.\. ok$`),
		digits: regexp.MustCompile(`\d+`),
	}
})

// ReadDigest digests the end of the log, looking no further back than offset from.
func ReadDigest(dir string, from int64) (Digest, error) {
	_, end, err := Extent(dir)
	if err != nil {
		return Digest{}, err
	}
	d := Digest{URLs: []string{}, Errors: []string{}, Warnings: []string{}, Highlights: []string{}}
	if end-from > digestWindow {
		// A server prints its address once, at the start.
		err = NewReader(dir, from, func(line term.Line) { d.addURLs(line.Text) }).Finish()
		from = end - digestWindow
	}
	if err == nil {
		err = NewReader(dir, from, d.add).Finish()
	}
	return d, err
}

func (d *Digest) add(line term.Line) {
	d.addURLs(line.Text)
	w := words()
	text := Clip(strings.TrimSpace(line.Text), digestLineWidth)
	lower := strings.ToLower(Clip(line.Text, 4*digestLineWidth))
	if !slices.ContainsFunc(w.stems, func(stem string) bool { return strings.Contains(lower, stem) }) {
		return
	}
	if w.passed.MatchString(lower) {
		return // a passing test may well have "error" in its name
	}
	claims := w.none.ReplaceAllString(lower, " ")
	switch {
	case w.failure.MatchString(claims) && !warnsFirst(claims):
		d.Errors = keepLatest(d.Errors, text, maxErrors)
	case w.warning.MatchString(claims):
		d.Warnings = keepLatest(d.Warnings, text, maxWarnings)
	case w.highlight.MatchString(claims):
		d.Highlights = keepLatest(d.Highlights, text, maxHighlights)
	}
}

// warnsFirst tells "warning: failed to cache" from "error: 3 warnings".
func warnsFirst(line string) bool {
	warning := words().warning.FindStringIndex(line)
	counted := warning != nil && strings.ContainsAny(line[max(0, warning[0]-1):warning[0]], "0123456789") && strings.Contains(line, " error")
	return warning != nil && !counted && warning[0] < words().failure.FindStringIndex(line)[0]
}

// addURLs keeps the first addresses, and lets one on this machine displace a link to elsewhere.
func (d *Digest) addURLs(line string) {
	if !strings.Contains(line, "://") {
		return
	}
	w := words()
	for _, url := range w.url.FindAllString(line, maxURLs) {
		url = strings.TrimRight(url, ".,;:!)]}")
		if len(url) > 2*digestLineWidth || slices.Contains(d.URLs, url) {
			continue
		}
		if len(d.URLs) < maxURLs {
			d.URLs = append(d.URLs, url)
			continue
		}
		remote := slices.IndexFunc(d.URLs, func(kept string) bool { return !w.localURL.MatchString(kept) })
		if remote >= 0 && w.localURL.MatchString(url) {
			d.URLs = append(slices.Delete(d.URLs, remote, remote+1), url)
		}
	}
}

// keepLatest appends line in place of any that differs only in its numbers, such as a time.
func keepLatest(lines []string, line string, limit int) []string {
	shape := func(s string) string { return words().digits.ReplaceAllString(s, "0") }
	added := shape(line)
	lines = append(slices.DeleteFunc(lines, func(kept string) bool { return shape(kept) == added }), line)
	return lines[max(0, len(lines)-limit):]
}
