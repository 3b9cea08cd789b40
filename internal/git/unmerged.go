package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Bounds on the search for a change among the base's commits. Past them a
// commit counts as unmerged, which only ever keeps a session.
const (
	maxBaseCommits = 5000
	maxSquashTips  = 100
	maxTrialMerges = 8
)

// A commit is a node of the history that only the tips have.
type commit struct {
	id      string
	parents []string
}

// Unmerged counts the commits of tips whose changes none of bases has. A change
// counts as present if it was merged, cherry-picked, rebased or squashed, also
// when the base has edited the same lines since. All arguments are commit ids.
func (r Repo) Unmerged(ctx context.Context, tips, bases []string) (int, error) {
	ours, err := r.commits(ctx, tips, bases)
	if err != nil || len(ours) == 0 {
		return 0, err
	}
	theirs, err := r.commits(ctx, bases, tips, "--no-merges", "--max-count="+strconv.Itoa(maxBaseCommits))
	if err != nil {
		return 0, err
	}
	if len(theirs) > 0 {
		if ours, err = r.withoutLanded(ctx, ours, theirs, bases); err != nil {
			return 0, err
		}
	}
	return r.countChanges(ctx, ours)
}

// commits lists what tips have and others lack, children first.
func (r Repo) commits(ctx context.Context, tips, others []string, flags ...string) ([]commit, error) {
	input := slices.Clone(tips)
	for _, other := range others {
		input = append(input, "^"+other)
	}
	args := slices.Concat([]string{"rev-list", "--topo-order", "--parents"}, flags, []string{"--stdin"})
	lines, err := r.Git(args...).Input(asLines(input)).Lines(ctx)
	commits := make([]commit, len(lines))
	for i, line := range lines {
		ids := strings.Split(line, " ")
		commits[i] = commit{id: ids[0], parents: ids[1:]}
	}
	return commits, err
}

// countChanges leaves out merges that changed nothing themselves, such as those
// that only brought the base in.
func (r Repo) countChanges(ctx context.Context, commits []commit) (int, error) {
	var merges []string
	for _, c := range commits {
		if len(c.parents) > 1 {
			merges = append(merges, c.id)
		}
	}
	count := len(commits) - len(merges)
	if len(merges) == 0 {
		return count, nil
	}
	lines, err := r.diffTree(merges, "--cc").Lines(ctx)
	for i := 1; i < len(lines); i++ {
		if strings.HasPrefix(lines[i], "diff --cc ") && isObjectID(lines[i-1]) {
			count++
		}
	}
	return count, err
}

// diffTree prepares the diffs of "COMMIT" or "COMMIT FROM" lines, each headed by COMMIT.
func (r Repo) diffTree(lines []string, flags ...string) *Cmd {
	args := []string{"diff-tree", "--stdin", "-r", "--root", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	return r.Git(append(args, flags...)...).Input(asLines(lines))
}

// withoutLanded drops from ours what one of theirs repeats: a single commit,
// or all the work up to a commit.
func (r Repo) withoutLanded(ctx context.Context, ours, theirs []commit, bases []string) ([]commit, error) {
	ourFiles, err := r.touched(ctx, ids(ours))
	if err != nil {
		return nil, err
	}
	theirFiles, err := r.touched(ctx, ids(theirs))
	if err != nil {
		return nil, err
	}
	candidates := confinedTo(ids(theirs), theirFiles, ourFiles)
	if len(candidates) == 0 {
		return ours, nil
	}
	spans, err := r.spans(ctx, ours[:min(len(ours), maxSquashTips)], ours, bases)
	if err != nil {
		return nil, err
	}
	var patches [3]map[string]string
	for i, lines := range [][]string{candidates, ids(ours), spans} {
		if patches[i], err = r.patchIDs(ctx, lines); err != nil {
			return nil, err
		}
	}
	left := matchPatches(ours, patches[0], patches[1], patches[2])
	if len(left) == 0 {
		return nil, nil
	}
	return r.withoutAbsorbed(ctx, left, ours, candidates)
}

// matchPatches returns the commits of ours that theirs do not account for. Each
// map holds patch ids by commit; spans holds that of all the work up to a commit.
func matchPatches(ours []commit, theirs, singles, spans map[string]string) []commit {
	supply := map[string]int{}
	for _, patch := range theirs {
		supply[patch]++
	}
	landed := map[string]bool{}
	for _, c := range ours {
		if supply[spans[c.id]] > 0 {
			landed[c.id] = true
		}
	}
	ours = withoutAncestors(ours, landed, func(c commit) { supply[singles[c.id]]-- })
	var left []commit
	for _, c := range slices.Backward(ours) {
		// One commit on the base accounts for one of ours, should we have made a change twice.
		if patch := singles[c.id]; supply[patch] > 0 {
			supply[patch]--
		} else {
			left = append(left, c)
		}
	}
	slices.Reverse(left)
	return left
}

// withoutAncestors drops the commits in landed and their ancestors, reporting each to dropped.
func withoutAncestors(commits []commit, landed map[string]bool, dropped func(commit)) []commit {
	var left []commit
	for _, c := range commits {
		if !landed[c.id] {
			left = append(left, c)
			continue
		}
		dropped(c)
		for _, parent := range c.parents {
			landed[parent] = true
		}
	}
	return left
}

// withoutAbsorbed catches a squash whose patch differs because the base had
// changed the lines around it: merging our newest commit into it adds nothing.
func (r Repo) withoutAbsorbed(ctx context.Context, left, ours []commit, candidates []string) ([]commit, error) {
	scratch, err := os.MkdirTemp("", "belay-objects-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	tip := left[0].id
	for _, candidate := range candidates[:min(len(candidates), maxTrialMerges)] {
		merged, err := r.Git("merge-tree", "--write-tree", "--allow-unrelated-histories", candidate, tip).
			Env(r.objectsIn(scratch)...).Line(ctx)
		if ExitCode(err) == 1 {
			continue // a conflict
		}
		if err != nil {
			return nil, err
		}
		tree, err := r.Git("rev-parse", "--verify", candidate+"^{tree}").Line(ctx)
		if err != nil {
			return nil, err
		}
		if merged == tree {
			landed := map[string]bool{tip: true}
			withoutAncestors(ours, landed, func(commit) {})
			return slices.DeleteFunc(left, func(c commit) bool { return landed[c.id] }), nil
		}
	}
	return left, nil
}

func ids(commits []commit) []string {
	ids := make([]string, len(commits))
	for i, c := range commits {
		ids[i] = c.id
	}
	return ids
}

// touched returns the files that each commit changes. It reads no blob, so it
// is a cheap way to rule most of the base's commits out.
func (r Repo) touched(ctx context.Context, commits []string) (map[string][]string, error) {
	fields, err := r.diffTree(commits, "--raw", "-z").Fields(ctx)
	files := map[string][]string{}
	current := ""
	for i := 0; i < len(fields); i++ {
		if strings.HasPrefix(fields[i], ":") && i+1 < len(fields) {
			i++
			files[current] = append(files[current], fields[i])
		} else {
			current = fields[i]
		}
	}
	return files, err
}

// confinedTo returns the commits that change only files that we changed too.
func confinedTo(commits []string, theirFiles, ourFiles map[string][]string) []string {
	ours := map[string]bool{}
	for _, files := range ourFiles {
		for _, file := range files {
			ours[file] = true
		}
	}
	return slices.DeleteFunc(commits, func(id string) bool {
		return len(theirFiles[id]) == 0 || slices.ContainsFunc(theirFiles[id], func(file string) bool { return !ours[file] })
	})
}

// spans returns "COMMIT FORK" for each of tips, where FORK is its merge base with bases.
func (r Repo) spans(ctx context.Context, tips, ours []commit, bases []string) ([]string, error) {
	forks := map[string]string{}
	for _, c := range slices.Backward(ours) {
		switch {
		case len(c.parents) == 0:
			forks[c.id] = ""
		case len(c.parents) > 1:
			fork, err := r.MergeBase(ctx, c.id, bases...)
			if err != nil {
				return nil, err
			}
			forks[c.id] = fork
		default:
			fork, isOurs := forks[c.parents[0]]
			if !isOurs {
				fork = c.parents[0]
			}
			forks[c.id] = fork
		}
	}
	var spans []string
	for _, c := range tips {
		if fork := forks[c.id]; fork != "" {
			spans = append(spans, c.id+" "+fork)
		}
	}
	return spans, nil
}

// patchIDs returns, by commit, a hash of its diff in which whitespace counts.
// A merge, or a commit that changes nothing, has none.
func (r Repo) patchIDs(ctx context.Context, commits []string) (map[string]string, error) {
	var lines []string
	err := r.diffTree(commits, "--patch", "--full-index").stream(ctx, func(diffs io.Reader) (err error) {
		lines, err = r.Git("patch-id", "--verbatim").Stdin(diffs).Lines(ctx)
		return err
	})
	patches := make(map[string]string, len(lines))
	for _, line := range lines {
		patch, id, ok := strings.Cut(line, " ")
		if !ok {
			return nil, fmt.Errorf("git patch-id: unexpected line %q", line)
		}
		patches[id] = patch
	}
	return patches, err
}

// HasOwnCommits reports whether the repository has a commit, on a branch, at
// HEAD or in its stash, that neither a remote nor any of known has. A linked
// worktree's branches are kept elsewhere, so there only a detached HEAD counts.
func (w Worktree) HasOwnCommits(ctx context.Context, known ...string) (bool, error) {
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", "--branches", "HEAD", "refs/stash", "--not", "--remotes"}
	if w.GitDir != w.Repo.CommonDir {
		args = []string{"rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--remotes", "--branches"}
	}
	id, err := w.entryGit(slices.Concat(args, known, []string{"--"})...).Line(ctx)
	return id != "", err
}
