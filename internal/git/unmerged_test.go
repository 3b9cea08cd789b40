//go:build unix

package git_test

import "testing"

func TestUnmergedGoesByContent(t *testing.T) {
	const (
		twoCommits = "git checkout -qb ours; commit f 1; commit f '1\\n2'; git checkout -q main\n"
		squash     = "git merge -q --squash ours; git commit -qm squashed\n"
	)
	for name, c := range map[string]struct {
		script string
		want   int
	}{
		"not merged":            {twoCommits + "commit other", 2},
		"merged":                {twoCommits + "commit other; git merge -q --no-edit ours", 0},
		"one picked":            {twoCommits + "commit other; git cherry-pick ours~", 1},
		"both picked":           {twoCommits + "commit other; git cherry-pick ours~ ours", 0},
		"squashed":              {twoCommits + squash, 0},
		"squashed, then edited": {twoCommits + squash + "commit f later", 0},
		"more after a squash":   {twoCommits + squash + "git checkout -q ours; commit g", 1},
		"only whitespace differs": {
			"git checkout -qb ours; commit f 'a  b'; git checkout -q main; commit f 'a b'", 1},
		"only the mode differs": {
			"git checkout -qb ours; echo x > f; chmod +x f; git add f; git commit -qm x; git checkout -q main; commit f x", 1},
		"other binary content": {
			`git checkout -qb ours; commit f 'a\0000b'; git checkout -q main; commit f 'a\0000c'`, 1},
		"same binary content": {
			`git checkout -qb ours; commit f 'a\0000b'; git checkout -q main; commit other; commit f 'a\0000b'; commit f later`, 0},
		"base merged in, then squashed": {
			twoCommits + "commit other; git checkout -q ours; git merge -q --no-edit main; commit g; git checkout -q main\n" + squash + "commit g later", 0},
		"a merge that only brought the base in": {
			twoCommits + "commit other; git checkout -q ours; git merge -q --no-edit main", 2},
		"a merge with a change of its own": {
			twoCommits + "commit other; git checkout -q ours; git merge -q --no-commit main; commit evil; git checkout -q main; git cherry-pick ours~2 ours~", 1},
		"squashed beside a change of the base": {
			`commit f '1\n2\n3\n4\n5'; git checkout -qb ours; commit f '1\n2\n3\n4\nx'; commit f '1\n2\n3\n4\ny'
			git checkout -q main; commit f '1\nB\n3\n4\n5'` + "\n" + squash + "commit f later", 0},
		"an empty commit":   {"git checkout -qb ours; git commit -q --allow-empty -m note; git checkout -q main; git commit -q --allow-empty -m x", 1},
		"unrelated history": {"git checkout -q --orphan ours; commit b.txt x; git checkout -q main", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := checkout(t, c.script)
			got, err := tree.Repo.Unmerged(t.Context(), []string{sh(t, tree.Path, "git rev-parse ours")}, []string{sh(t, tree.Path, "git rev-parse main")})
			if err != nil || got != c.want {
				t.Errorf("got %d, %v; want %d", got, err, c.want)
			}
		})
	}
}
