package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/text"
)

// maxFile is above the largest ~/.claude.json, which also holds history.
const maxFile = 64 << 20

const byteOrderMark = "\uFEFF"

func read(path string) (*draft, error) {
	d := &draft{Change: Change{Path: path, Added: []string{}, Removed: []string{}}, target: path, mode: 0o600}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return d, nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is larger than %s", text.Size(maxFile))
	}
	data, err := os.ReadFile(target)
	if err != nil {
		return nil, err
	}
	d.target, d.mode, d.before, d.text, d.was, d.exists = target, info.Mode().Perm(), string(data), string(data), true, true
	if strings.ContainsRune(d.text, 0) {
		return nil, errors.New("it is UTF-16 or binary, and must be saved as UTF-8")
	}
	return d, nil
}

func (d *draft) save() error {
	if d.Outcome == Unchanged {
		return nil
	}
	// A running agent rewrites its own files, and takes no lock that belay could.
	if now, _ := os.ReadFile(d.target); string(now) != d.before {
		return errors.New("another program has just changed it")
	}
	if d.Outcome == Deleted {
		return os.Remove(d.target)
	}
	if err := os.MkdirAll(filepath.Dir(d.target), 0o700); err != nil {
		return err
	}
	return store.ReplaceFile(d.target, []byte(d.text), d.mode)
}

// newline is the last line ending in s.
func newline(s string) string {
	if i := strings.LastIndexByte(s, '\n'); i > 0 && s[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func isBlank(s string) bool { return strings.TrimSpace(strings.TrimPrefix(s, byteOrderMark)) == "" }

// scriptMark begins each script that is belay's own from end to end.
const scriptMark = "// Written by `belay setup`"

// scriptFile is a plugin for an agent that has no hooks in its settings.
func scriptFile(path, content string) file {
	return file{
		path: path,
		add: func(d *draft) error {
			if d.was && !strings.Contains(d.text, scriptMark) {
				return errors.New("it is not belay's, and is in the way")
			}
			if d.text != content {
				d.text, d.Added = content, append(d.Added, "a plugin that calls belay "+HookCommand)
			}
			return nil
		},
		remove: func(d *draft) error {
			if strings.Contains(d.text, scriptMark) {
				d.exists, d.Removed = false, append(d.Removed, "a plugin that calls belay "+HookCommand)
			}
			return nil
		},
	}
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
