package config

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// PortsPerSession is the size of the block of ports that starts at {port}.
const PortsPerSession = 10

// Env is environment variables by name. Its values are templates.
type Env map[string]string

// Vars is what the placeholders of an [Env] stand for.
type Vars struct {
	Port    int    // the session's first port; 0 outside a session
	Repo    string // the name of the repository's or workspace's folder
	Session string
}

// A placeholder is {name} or {name+N}. The optional dollar is matched so that
// a shell's ${name} can be left alone.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\$?)\{ *([A-Za-z_]+) *(?:\+ *([0-9]+) *)?\}`)
})

// Expand returns NAME=value pairs, by name, with the placeholders filled in.
// Outside a session it leaves out the variables that need one.
func (e Env) Expand(vars Vars) []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if value, ok := expand(e[name], vars); ok {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

func expand(template string, vars Vars) (value string, complete bool) {
	if !strings.Contains(template, "{") {
		return template, true
	}
	complete = true
	value = placeholder().ReplaceAllStringFunc(template, func(written string) string {
		parts := placeholder().FindStringSubmatch(written)
		offset, _ := strconv.Atoi(parts[3])
		filled, known := vars.lookup(parts[2], offset)
		if parts[1] != "" || !known {
			return written
		}
		complete = complete && filled != ""
		return filled
	})
	return value, complete
}

func (v Vars) lookup(name string, offset int) (value string, known bool) {
	switch strings.ToLower(name) {
	case "port":
		if v.Port == 0 {
			return "", true
		}
		return strconv.Itoa(v.Port + offset), true
	case "repo":
		return v.Repo, true
	case "repo_slug":
		return Slug(v.Repo), true
	case "session":
		return v.Session, true
	case "slug":
		return Slug(v.Session), true
	}
	return "", false
}

// Slug reduces a name to lower-case ASCII letters, digits and single dashes,
// which suits host, container and database names. Where that drops letters, a
// checksum keeps different names apart.
func Slug(name string) string {
	lostLetters := false
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		lostLetters = lostLetters || r > unicode.MaxASCII
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	if lostLetters || (len(words) == 0 && name != "") {
		words = append(words, fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name))))
	}
	return strings.Join(words, "-")
}

// env merges a table of variables into those of the weaker files.
func (l *layer) env(f field, into *Guarded[Env]) {
	if into.value == nil {
		into.value = Env{}
	}
	l.entries(f, func(name string) string { return name }, func(variable field) {
		value := l.envValue(variable)
		into.value[variable.key] = value
		if isPortNumber(variable.key, value) {
			l.guard(variable, nil)
		} else if g := l.guard(variable, []string{value}); g != nil {
			into.guard = g
		}
	})
}

// isPortNumber recognises the one kind of variable that is known to be harmless.
// Any other may be one, like NODE_OPTIONS or BASH_ENV, that runs a program.
func isPortNumber(name, value string) bool {
	if name != "PORT" && !strings.HasSuffix(name, "_PORT") {
		return false
	}
	parts := placeholder().FindStringSubmatch(value)
	return parts != nil && parts[0] == value && parts[1] == "" && strings.EqualFold(parts[2], "port")
}

func (l *layer) envValue(f field) string {
	if f.key == "" || strings.ContainsAny(f.key, "=\x00") {
		l.failf(f, "is not a name that a variable can have")
	}
	if _, ok := l.topKeys()[f.key]; ok {
		l.warnf(f, "is a variable here%s", l.suggestion(f.key, nil))
	}
	if f.kind == kindNumber || f.kind == kindBool {
		return f.text
	}
	value := l.string(f)
	if strings.Contains(value, "{") {
		l.checkPlaceholders(f, value)
	}
	return value
}

func (l *layer) checkPlaceholders(f field, value string) {
	for _, parts := range placeholder().FindAllStringSubmatch(value, -1) {
		written, dollar, name, offset := parts[0], parts[1], parts[2], parts[3]
		_, known := Vars{}.lookup(name, 0)
		n, err := strconv.Atoi(offset)
		switch {
		case dollar != "":
		case !known:
			l.warnf(f, "keeps %s as it is; the placeholders are {port}, {port+1}, {repo}, {repo_slug}, {session} and {slug}", written)
		case offset == "":
		case !strings.EqualFold(name, "port"):
			l.failf(f, "has %s, but only {port} can be added to", written)
		case err != nil || n >= PortsPerSession:
			l.failf(f, "has %s, but a session's ports end at {port+%d}", written, PortsPerSession-1)
		}
	}
}
