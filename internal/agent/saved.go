package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Saved is a conversation that an agent has kept.
type Saved struct {
	ID      string
	File    string // "" for an agent that keeps them in a database
	Updated time.Time
	Moved   bool // it was held in one of Search.Former
}

// A Search asks for the conversations that an agent held in a directory.
type Search struct {
	Command []string  // the command line that started the agent
	Dir     string    // where it was started
	Former  []string  // earlier paths of Dir, if it has been renamed
	Since   time.Time // older conversations belong to an earlier use of the path
	Env     []string  // the agent's environment; nil means this process's
}

// LastSaved returns the newest conversation that matches, and whether there is
// one. A conversation in which nothing was said does not count. After an error
// the answer is unknown, so a caller that would delete something must not.
func LastSaved(ctx context.Context, s Search) (Saved, bool, error) {
	name, launcher, _ := split(s.Command)
	p, ok := profileOf(name)
	if !ok {
		return Saved{}, false, nil
	}
	all, err := p.saved(newFinder(ctx, s, launcher))
	if err != nil {
		return Saved{}, false, fmt.Errorf("look for %s's conversations: %w", p.title, err)
	}
	if len(all) == 0 {
		return Saved{}, false, nil
	}
	return slices.MaxFunc(all, func(a, b Saved) int { return a.Updated.Compare(b.Updated) }), true, nil
}

// A finder holds one Search while an agent's store is read.
type finder struct {
	Search
	ctx      context.Context
	launcher []string
	env      Environ
	current  []string // Dir, as given and with links resolved
	dirs     []string // current, then Former
}

func newFinder(ctx context.Context, s Search, launcher []string) *finder {
	if s.Env == nil {
		s.Env = os.Environ()
	}
	// File times come from a coarser clock than time.Now.
	s.Since = s.Since.Add(-20 * time.Millisecond)
	// The launcher may hold assignments, as in `env CODEX_HOME=... codex`.
	f := &finder{Search: s, ctx: ctx, launcher: launcher, env: slices.Concat(s.Env, launcher)}
	f.current = slices.Compact([]string{filepath.Clean(s.Dir), resolve(s.Dir)})
	f.dirs = slices.Clone(f.current)
	for _, dir := range s.Former {
		f.dirs = append(f.dirs, slices.Compact([]string{filepath.Clean(dir), resolve(dir)})...)
	}
	return f
}

// match reports whether dir is one of those searched for, and if a former one.
func (f *finder) match(dir string) (ok, moved bool) {
	dir = filepath.Clean(dir)
	return slices.Contains(f.dirs, dir), !slices.Contains(f.current, dir)
}

// A transcriptReader is given a transcript's lines in turn. It fills in what it
// learns and returns true once it has seen enough.
type transcriptReader func(line []byte, t *transcript) bool

type transcript struct {
	id, dir string
	spoken  bool
	updated time.Time // if the file's own time will not do
}

// transcripts reads the recent .jsonl files directly in folder. dir is where
// they were held, unless they say so themselves.
func (f *finder) transcripts(folder, dir string, read transcriptReader) ([]Saved, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, unlessMissing(err)
	}
	var found []Saved
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".jsonl" {
			continue
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(f.Since) {
			continue
		}
		file, t := filepath.Join(folder, entry.Name()), transcript{dir: dir, updated: info.ModTime()}
		if err := readTranscript(file, &t, read); unlessMissing(err) != nil {
			return nil, err
		}
		if ok, moved := f.match(t.dir); ok && t.spoken && !t.updated.Before(f.Since) && t.id != "" && !strings.HasPrefix(t.id, "-") {
			found = append(found, Saved{ID: t.id, File: file, Updated: t.updated, Moved: moved})
		}
	}
	return found, nil
}

// transcriptsByDir reads the folder that holds each searched directory's files.
func (f *finder) transcriptsByDir(folders func(dir string) []string, read transcriptReader) ([]Saved, error) {
	var all []Saved
	for _, dir := range f.dirs {
		for _, folder := range folders(dir) {
			found, err := f.transcripts(folder, dir, read)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func readTranscript(file string, t *transcript, read transcriptReader) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	for line := range jsonLines(in) {
		if read(line, t) {
			break
		}
	}
	return nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// decode reads as much of data as fits T. Agents add and reshape fields with
// every release, and one that belay cannot read must not hide the others.
func decode[T any](data []byte) T {
	var v T
	_ = json.Unmarshal(data, &v)
	return v
}

// subfolders lists the folders in dir whose names begin with prefix.
func subfolders(dir, prefix string) []string {
	entries, _ := os.ReadDir(dir) // an agent that never ran has no folder
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}
