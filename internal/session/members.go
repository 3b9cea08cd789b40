package session

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/disk"
	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/git"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/text"
)

// A Member is one of a workspace's repositories.
type Member struct {
	config.Repo
	// Main is its own checkout. GitDir is empty if it has not been cloned.
	Main git.Worktree
}

// Members lists the workspace's repositories, outer ones first. A root that is
// itself a repository is always one of them.
func (w *Workspace) Members() ([]Member, error) {
	repos, err := w.Config.Repos()
	if err != nil {
		return nil, err
	}
	if _, err := git.Open(w.Root); err == nil && !slices.ContainsFunc(repos, func(r config.Repo) bool { return r.Path == "." }) {
		root := config.Repo{Name: w.Name(), Path: "."}
		if slices.ContainsFunc(repos, func(r config.Repo) bool { return r.Name == root.Name }) {
			root.Name = "."
		}
		repos = append(repos, root)
	}
	members := make([]Member, len(repos))
	for i, repo := range repos {
		members[i].Repo = repo
		members[i].Main, _ = git.Open(disk.Canonical(filepath.Join(w.Root, repo.Path)))
	}
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(depth(a.Path), depth(b.Path)) })
	return members, nil
}

func depth(rel string) int {
	if rel == "." {
		return 0
	}
	return 1 + strings.Count(filepath.ToSlash(rel), "/")
}

// Is reports whether a word from the command line names the member, by name or by path.
func (m Member) Is(word string) bool {
	return word == m.Name || filepath.ToSlash(filepath.Clean(word)) == m.Path
}

// HasTag ignores letter case.
func (m Member) HasTag(tag string) bool {
	return slices.ContainsFunc(m.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
}

func (m Member) checkout() Checkout {
	return Checkout{
		Name: m.Name, Rel: store.Raw(filepath.FromSlash(m.Path)),
		CommonDir: store.Raw(m.Main.Repo.CommonDir), Main: store.Raw(m.Main.Repo.Main),
	}
}

// choose returns the members that words name, and those that hold them. With no
// words it takes the member that the caller is in, or else every one that is cloned.
func (w *Workspace) choose(words []string, all bool) ([]Member, error) {
	members, err := w.Members()
	if err != nil {
		return nil, err
	}
	if len(words) == 0 && !all {
		for _, m := range members {
			if m.Path != "." && disk.Within(filepath.FromSlash(m.Path), w.Subdir()) {
				words = []string{m.Name}
			}
		}
	}
	if len(words) == 0 || all {
		return w.cloned(members)
	}
	var named []Member
	for _, word := range words {
		m, err := w.member(members, word)
		if err != nil {
			return nil, err
		}
		named = append(named, m)
	}
	return slices.DeleteFunc(members, func(m Member) bool {
		holds := func(inner Member) bool {
			return disk.Within(filepath.FromSlash(m.Path), filepath.FromSlash(inner.Path))
		}
		return m.Main.GitDir == "" || !slices.ContainsFunc(named, holds)
	}), nil
}

func (w *Workspace) cloned(members []Member) ([]Member, error) {
	var cloned []Member
	for _, m := range members {
		if m.Main.GitDir == "" {
			w.Warn("repository " + m.Name + " is left out: it has not been cloned to " + filepath.Join(w.Root, m.Path))
		} else {
			cloned = append(cloned, m)
		}
	}
	if len(cloned) == 0 {
		return nil, fault.Fail("%s holds no repository to make a session of", w.Root)
	}
	return cloned, nil
}

func (w *Workspace) member(members []Member, word string) (Member, error) {
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == word })
	if i < 0 {
		i = slices.IndexFunc(members, func(m Member) bool { return m.Is(word) })
	}
	if i < 0 {
		names := make([]string, len(members))
		for i, m := range members {
			names[i] = m.Name
		}
		return Member{}, fault.Fail("%s has no repository %s; it has %s", w.Root, text.Quote(word), text.List(names, 12))
	}
	m := members[i]
	if m.Main.GitDir != "" {
		return m, nil
	}
	path := filepath.Join(w.Root, m.Path)
	err := fault.Fail("repository %s has not been cloned to %s", m.Name, path)
	if m.URL != "" {
		err = err.To("clone it", "git", "clone", "--", m.URL, path)
	}
	return Member{}, err
}

// OneMember returns the single repository that words name or, with no words, the
// one that the caller is in or the only one.
func (w *Workspace) OneMember(words []string) (Member, error) {
	members, err := w.choose(words, false)
	if err != nil {
		return Member{}, err
	}
	// The others may be there only because they hold the innermost.
	innermost := members[len(members)-1]
	if len(members) == 1 || len(words) == 1 || len(words) == 0 && disk.Within(innermost.Path, w.Subdir()) {
		return innermost, nil
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return Member{}, fault.Fail("name one repository with --repo: %s", text.List(names, 12))
}
