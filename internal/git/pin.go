package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Pin is one commit that keeps alive every object that a worktree depends on,
// so that garbage collection spares them once git has forgotten the worktree.
// Commits are its parents; trees and blobs are the entries of its tree.
type Pin struct {
	commits, trees, blobs map[string]bool
}

// NewPin collects what w depends on: every id in its entry, its index, branch's
// reflog, and also. w.GitDir and branch may be empty. It writes nothing.
func (w Worktree) NewPin(ctx context.Context, branch string, also ...string) (*Pin, error) {
	pin := &Pin{commits: map[string]bool{}, trees: map[string]bool{}, blobs: map[string]bool{}}
	names := map[string]bool{}
	for _, name := range also {
		names[name] = true
	}
	if w.GitDir != "" {
		if err := scanEntry(w.GitDir, names); err != nil {
			return nil, err
		}
		// A damaged index is of no use to git either; the file itself is still kept.
		index, err := w.ReadIndex(ctx)
		if err != nil && !errors.Is(err, errBadIndex) {
			return nil, err
		}
		pin.addIndex(index)
	}
	if err := w.scanRefs(ctx, branch, names); err != nil {
		return nil, err
	}
	delete(names, "")
	objects, err := w.Repo.objectTypes(ctx, slices.Sorted(maps.Keys(names)))
	for id, kind := range objects {
		if set := map[string]map[string]bool{"commit": pin.commits, "tree": pin.trees, "blob": pin.blobs}[kind]; set != nil {
			set[id] = true
		}
	}
	return pin, err
}

// addIndex takes each valid cached tree, and the entries that none of them covers.
func (p *Pin) addIndex(index Index) {
	covered := func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if index.trees[dir] != "" {
				return true
			}
		}
		return index.trees[""] != ""
	}
	for dir, id := range index.trees {
		if dir == "" || !covered(dir) {
			p.trees[id] = true
		}
	}
	for _, id := range index.undo {
		p.blobs[id] = true
	}
	if index.trees[""] != "" {
		return
	}
	for _, entry := range index.Entries {
		switch {
		case entry.Mode == modeSubmodule || covered(entry.Path):
		case entry.Mode == modeTree:
			p.trees[entry.ID] = true
		default:
			p.blobs[entry.ID] = true
		}
	}
}

// scanEntry adds whatever looks like an object id in the files of git's entry,
// which covers the state of operations that git has yet to invent.
func scanEntry(gitDir string, names map[string]bool) error {
	return filepath.WalkDir(gitDir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case file == filepath.Join(gitDir, "modules") || file == filepath.Join(gitDir, "lfs"):
			return fs.SkipDir // other object stores, which travel with the entry
		case !entry.Type().IsRegular() || file == filepath.Join(gitDir, "index") || strings.HasPrefix(entry.Name(), "sharedindex."):
			return nil
		}
		return scanFile(file, names)
	})
}

func scanFile(file string, names map[string]bool) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A list of commits yet to be picked may abbreviate them.
	abbreviates := strings.Contains(filepath.Base(file), "todo")
	isSeparator := func(r rune) bool { return !strings.ContainsRune(hexDigits, r) }
	for word := range bytes.FieldsFuncSeq(data, isSeparator) {
		if len(word) == 40 || len(word) == 64 || abbreviates && len(word) >= 4 && len(word) < 64 {
			names[string(word)] = true
		}
	}
	return err
}

// scanRefs adds the branch's reflog and, where refs are not plain files, the worktree's own.
func (w Worktree) scanRefs(ctx context.Context, branch string, names map[string]bool) error {
	if !w.Repo.usesReftable() {
		if branch == "" {
			return nil
		}
		return scanFile(w.Repo.branchLog(branch), names)
	}
	var cmds []*Cmd
	if branch != "" {
		cmds = append(cmds, w.Repo.Git("rev-list", "--walk-reflogs", "--ignore-missing", Heads+branch, "--"))
	}
	if w.GitDir != "" {
		cmds = append(cmds,
			w.entryGit("rev-list", "--walk-reflogs", "--ignore-missing", "HEAD", "--"),
			w.entryGit("for-each-ref", "--include-root-refs", "--format=%(objectname)",
				"*HEAD", "*_*", "refs/worktree", "refs/bisect", "refs/rewritten"))
	}
	for _, cmd := range cmds {
		ids, err := cmd.Lines(ctx)
		if err != nil {
			return err
		}
		for _, id := range ids {
			names[id] = true
		}
	}
	return nil
}

// objectTypes returns the type of each named object that exists, by full id.
func (r Repo) objectTypes(ctx context.Context, names []string) (map[string]string, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, "0") == "" })
	lines, err := r.Git("cat-file", "--batch-check=%(objectname) %(objecttype)", "--buffer").
		Env("GIT_NO_REPLACE_OBJECTS=1").Input(asLines(names)).Lines(ctx)
	types := make(map[string]string, len(lines))
	for _, line := range lines {
		if id, kind, _ := strings.Cut(line, " "); kind != "missing" && kind != "ambiguous" {
			types[id] = kind
		}
	}
	return types, err
}

// Write stores the pin and points ref at it. What ref pinned before stays pinned,
// and if that is everything nothing is written: "git gc --prune=now" may delete an
// object between its being written and its being named.
func (p *Pin) Write(ctx context.Context, r Repo, ref, message string) error {
	var entries strings.Builder
	for id := range p.trees {
		fmt.Fprintf(&entries, "040000 tree %s\t%s\n", id, id)
	}
	for id := range p.blobs {
		fmt.Fprintf(&entries, "100644 blob %s\t%s\n", id, id)
	}
	// A partial clone's index names blobs that were never fetched.
	tree, err := r.Git("mktree", "--missing").Input(entries.String()).Line(ctx)
	if err != nil {
		return err
	}
	before, err := r.Git("for-each-ref", "--format=%(objectname) %(tree) %(parent)", ref).Line(ctx)
	if err != nil {
		return err
	}
	if old := strings.Fields(before); len(old) >= 2 {
		commits := setOf(old[2:])
		maps.Copy(commits, p.commits)
		if old[1] == tree && len(commits) == len(old[2:]) {
			return nil
		}
		p.commits[old[0]] = true
	}
	// Written out, the commit needs no identity, no signature and no long command line.
	var object strings.Builder
	fmt.Fprintf(&object, "tree %s\n", tree)
	for _, id := range slices.Sorted(maps.Keys(p.commits)) {
		fmt.Fprintf(&object, "parent %s\n", id)
	}
	who := fmt.Sprintf("belay <belay@localhost> %d +0000", time.Now().Unix())
	fmt.Fprintf(&object, "author %s\ncommitter %s\n\n%s\n", who, who, message)
	id, err := r.Git("hash-object", "-t", "commit", "-w", "--stdin").Input(object.String()).Line(ctx)
	if err != nil {
		return err
	}
	return r.Git("update-ref", "--", ref, id).Run(ctx)
}
