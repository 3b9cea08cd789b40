package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/git"
	"github.com/belay-cli/belay/internal/text"
)

const includeFile = ".worktreeinclude"

// readInclude returns the patterns of dir's .worktreeinclude, or "" if it has none.
func readInclude(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	file := filepath.Join(dir, includeFile)
	patterns, err := config.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var clean strings.Builder
	for i, line := range strings.Split(patterns, "\n") {
		// git would take indentation, and a leading "./", as part of a name that nothing has.
		line = strings.TrimRight(strings.TrimLeft(line, " \t"), "\t")
		if rest, ok := strings.CutPrefix(line, "./"); ok {
			line = "/" + rest
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if cause := patternProblem(line); cause != "" {
			return "", &config.FileError{Path: file, Line: i + 1, Cause: text.Quote(line) + " " + cause}
		}
		clean.WriteString(line + "\n")
	}
	return clean.String(), err
}

// patternProblem names the mistakes for which git would silently match nothing.
func patternProblem(pattern string) string {
	if slices.Contains(strings.Split(strings.TrimPrefix(pattern, "!"), "/"), "..") || strings.HasPrefix(pattern, "~/") {
		return "points outside the checkout, and only files inside it can be copied"
	}
	open := false
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			if i++; i == len(pattern) {
				return `ends with a backslash; write "/" between folders`
			}
		case '[':
			open = true
		case ']':
			open = false
		}
	}
	if open {
		return `has a "[" that is never closed; write "\[" for the character itself`
	}
	return ""
}

// CopyIncluded copies the ignored files that match .worktreeinclude from repo's
// main checkout into the checkout at dir, and returns how many there were.
func (w *Workspace) CopyIncluded(ctx context.Context, repo git.Repo, dir string) (int, error) {
	patterns, err := readInclude(repo.Main)
	if err != nil {
		return 0, err
	}
	return w.copyIncluded(ctx, repo.MainWorktree(), patterns, dir)
}

func (w *Workspace) copyIncluded(ctx context.Context, main git.Worktree, patterns, dir string) (int, error) {
	if patterns == "" {
		return 0, nil
	}
	files, err := main.Matching(ctx, main.Path, patterns)
	if err == nil {
		files, err = main.Ignored(ctx, files)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", includeFile, err)
	}
	return w.copyAbsent(ctx, main.Path, dir, files)
}

// includeLoose applies the .worktreeinclude of a root that is not a repository.
func (l *Locked) includeLoose(ctx context.Context, outermost *plan) error {
	root := l.Workspace.Root
	if outermost.Rel == "." {
		return nil
	}
	patterns, err := readInclude(root)
	if patterns == "" {
		return err
	}
	files, err := outermost.here.Matching(ctx, root, patterns)
	if err != nil {
		return fmt.Errorf("%s: %w", includeFile, err)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return l.inCheckout(filepath.FromSlash(file)) })
	_, err = l.Workspace.copyAbsent(ctx, root, l.Path(), files)
	return err
}

func (s *Session) inCheckout(rel string) bool {
	return slices.ContainsFunc(s.Repos, func(c Checkout) bool { return within(string(c.Rel), rel) })
}

// copyAbsent copies the files that to does not have.
func (w *Workspace) copyAbsent(ctx context.Context, from, to string, files []string) (int, error) {
	sessions, _ := w.Config.WorktreesDir.Get()
	count := 0
	for _, file := range files {
		if exists(filepath.Join(to, file)) || sessions != "" && within(from, sessions) && within(sessions, filepath.Join(from, file)) {
			continue
		}
		if ctx.Err() != nil {
			return count, context.Cause(ctx)
		}
		if err := copyInto(from, to, file); err != nil {
			return count, fmt.Errorf("%s: %w", includeFile, err)
		}
		count++
	}
	return count, nil
}

// uncommitted lists the files that the caller's checkout has beyond its HEAD.
func (w *Workspace) uncommitted(ctx context.Context, p *plan) ([]string, error) {
	if p.here.Path == "" {
		return nil, nil
	}
	status, err := p.here.Status(ctx)
	return slices.DeleteFunc(distinct(status.Paths()), func(file string) bool {
		return strings.HasSuffix(file, "/") || exists(filepath.Join(p.here.Path, file, ".git"))
	}), err
}

// carry makes files in dir what they are in the caller's checkout. It refuses a
// file that differs between the two commits, since a copy would undo that difference.
func carry(ctx context.Context, p *plan, files []string, dir string) error {
	head, err := p.here.Head(ctx)
	if err != nil {
		return err
	}
	if head != "" && head != p.Start && len(files) > 0 {
		differing, err := p.Repo().FilesBetween(ctx, head, p.Start)
		if err != nil {
			return err
		}
		differing = slices.DeleteFunc(differing, func(file string) bool {
			_, carried := slices.BinarySearch(files, file)
			return !carried
		})
		if len(differing) > 0 {
			return fault.Refuse("cannot carry %s: your edits rest on another version than %s has; add --from HEAD to start from yours",
				text.List(differing, 3), git.ShortName(p.from))
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Removals come first, since a file may have become a folder or the reverse.
	for _, file := range files {
		if err := root.RemoveAll(file); err != nil && !isAbsent(err) {
			return err
		}
	}
	for _, file := range files {
		if err := copyInto(p.here.Path, dir, file); err != nil {
			return fmt.Errorf("cannot carry %s: %w", file, err)
		}
	}
	return nil
}

// makeFolderIn makes the folder rel under top, and refuses to go through a link.
func makeFolderIn(top, rel string) error {
	dir := top
	for part := range strings.SplitSeq(filepath.Clean(rel), string(filepath.Separator)) {
		dir = filepath.Join(dir, part)
		if err := os.Mkdir(dir, 0o777); err != nil && !isDir(dir) {
			return err
		}
	}
	return nil
}

// copyInto copies the file or link at rel from one folder to another, with its
// mode. Anything else, or nothing, at rel is skipped.
func copyInto(from, to, rel string) error {
	source, target := filepath.Join(from, rel), filepath.Join(to, rel)
	info, err := os.Lstat(source)
	if isAbsent(err) || err == nil && !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	if err == nil {
		err = makeFolderIn(to, filepath.Dir(rel))
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		return copyFile(source, target, info.Mode().Perm())
	}
	link, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(link, target)
}

// copyFile shares blocks where the file system can. On Linux io.Copy does that
// by itself, through copy_file_range.
func copyFile(source, target string, mode fs.FileMode) error {
	if cloneFile(source, target) {
		return nil
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	return writeNew(target, in, mode)
}

func writeNew(file string, content io.Reader, mode fs.FileMode) error {
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}
