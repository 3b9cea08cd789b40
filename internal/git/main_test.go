//go:build unix

package git_test

import (
	"testing"

	"github.com/belay-cli/belay/internal/git"
	"github.com/belay-cli/belay/internal/git/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

var sh = gittest.Sh

// checkout makes a repository, and runs script in it.
func checkout(t *testing.T, script string, flags ...string) git.Worktree {
	t.Helper()
	dir := gittest.Repository(t, gittest.TempDir(t), "work", flags...)
	sh(t, dir, script)
	tree, err := git.Open(dir)
	must(t, err)
	return tree
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
