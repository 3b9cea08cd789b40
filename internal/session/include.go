package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/disk"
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

// IncludeLoose applies the .worktreeinclude of a root that is not a repository.
func (s *Session) IncludeLoose(ctx context.Context) error {
	root, outermost := s.Workspace.Root, s.Repos[0]
	if outermost.Rel == "." {
		return nil
	}
	patterns, err := readInclude(root)
	if patterns == "" {
		return err
	}
	files, err := outermost.Repo().MainWorktree().Matching(ctx, root, patterns)
	if err != nil {
		return fmt.Errorf("%s: %w", includeFile, err)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return s.inCheckout(filepath.FromSlash(file)) })
	_, err = s.Workspace.copyAbsent(ctx, root, s.Path(), files)
	return err
}

func (s *Session) inCheckout(rel string) bool {
	return slices.ContainsFunc(s.Repos, func(c Checkout) bool { return disk.Within(string(c.Rel), rel) })
}

// copyAbsent copies the files that to does not have.
func (w *Workspace) copyAbsent(ctx context.Context, from, to string, files []string) (int, error) {
	sessions, _ := w.Config.WorktreesDir.Get()
	count := 0
	for _, file := range files {
		if exists(filepath.Join(to, file)) || sessions != "" && disk.Within(from, sessions) && disk.Within(sessions, filepath.Join(from, file)) {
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
