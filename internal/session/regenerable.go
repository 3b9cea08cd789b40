package session

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/disk"
	"github.com/belay-cli/belay/internal/git"
)

// cacheTag marks a folder whose owner can make it again: https://bford.info/cachedir/.
const cacheTag = "CACHEDIR.TAG"

// looksRegenerable judges the folder rel, in the checkout top, by its name and its tag.
func (w *Workspace) looksRegenerable(top, rel string) bool {
	return exists(filepath.Join(top, rel, cacheTag)) || slices.ContainsFunc(w.Config.Regenerable, func(pattern string) bool {
		subject := path.Base(rel)
		if pattern = strings.TrimSuffix(pattern, "/"); strings.Contains(pattern, "/") {
			subject = rel
		}
		matches, _ := path.Match(strings.TrimPrefix(pattern, "/"), subject)
		return matches
	})
}

// deleteRegenerable deletes the folders that look regenerable, are ignored as a
// whole, and hold no file that git tracks or would offer to.
func (w *Workspace) deleteRegenerable(ctx context.Context, tree git.Worktree, index git.Index) error {
	untracked, err := tree.Untracked(ctx)
	if err != nil {
		return err
	}
	holdsWork := map[string]bool{".": true}
	for _, entry := range index.Entries {
		untracked = append(untracked, entry.Path+"/") // the slash covers a submodule's own folder
	}
	for _, file := range untracked {
		for dir := path.Dir(file); !holdsWork[dir]; dir = path.Dir(dir) {
			holdsWork[dir] = true
		}
	}
	var questions []string
	err = walk(tree.Path, func(rel string, entry fs.DirEntry) error {
		switch {
		case !entry.IsDir():
		case exists(filepath.Join(tree.Path, rel, ".git")):
			return fs.SkipDir
		case !holdsWork[rel] && w.looksRegenerable(tree.Path, rel):
			// A virtual environment ignores itself, with a .gitignore of "*".
			if questions = append(questions, rel); exists(filepath.Join(tree.Path, rel, ".gitignore")) {
				questions = append(questions, rel+"/.gitignore")
			}
			return fs.SkipDir
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	ignored, err := tree.Ignored(ctx, questions)
	for _, rel := range ignored {
		deleteAllButRepositories(ctx, filepath.Join(tree.Path, strings.TrimSuffix(rel, "/.gitignore")))
	}
	return cmp.Or(err, context.Cause(ctx))
}

// deleteAllButRepositories spares a repository in dir, such as a package that
// was installed for editing. It follows no link and enters no mount.
func deleteAllButRepositories(ctx context.Context, dir string) {
	if !disk.IsDir(dir) || disk.IsMount(dir) || exists(filepath.Join(dir, ".git")) {
		return
	}
	_ = os.Chmod(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	// What marks the folder as regenerable goes last, so that a second attempt knows it too.
	var marks []string
	for _, entry := range entries {
		switch file := filepath.Join(dir, entry.Name()); {
		case ctx.Err() != nil:
			return
		case entry.IsDir():
			deleteAllButRepositories(ctx, file)
		case entry.Name() == cacheTag || entry.Name() == ".gitignore":
			marks = append(marks, file)
		default:
			_ = os.Remove(file)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) == len(marks) {
		for _, file := range marks {
			_ = os.Remove(file)
		}
		_ = os.Remove(dir)
	}
}
