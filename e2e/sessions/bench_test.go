//go:build unix

package sessions_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belay-cli/belay/e2e/world"
)

// goSource makes a repository of a folder of Go's own source.
func goSource(b *testing.B, folder string) *world.World {
	w := world.New(b)
	w.Sh(`cp -R "$(go env GOROOT)/` + folder + `/." .; chmod -R u+w .
		git init -q; git config gc.auto 0; git add -A; git commit -qm first; git repack -adq`)
	return w
}

// compare runs the scripts by turns, with $N counting the rounds, and reports the ratio of their medians.
func compare(b *testing.B, w *world.World, before, ours, theirs string) {
	var times [2][]time.Duration
	for n := 0; b.Loop(); n++ {
		round := w.With(fmt.Sprint("N=", n))
		round.Sh(before)
		for i, script := range []string{ours, theirs} {
			round.Sh("belay trash sweep; sync")
			start := time.Now()
			round.Sh(script)
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "belay-ms")
	b.ReportMetric(median(times[1]), "git-ms")
	b.ReportMetric(median(times[0])/median(times[1]), "ratio")
}

func BenchmarkNew(b *testing.B) {
	compare(b, goSource(b, "src"), "", "belay new s$N", "git worktree add ../g$N")
}

// git reads again every file that was written in the same second as the index,
// until a status has refreshed that; hence the sleeps.

func BenchmarkRm(b *testing.B) {
	compare(b, goSource(b, "src"),
		"path=$(belay new s$N); git worktree add ../g$N; sleep 1; git -C $path status; git -C ../g$N status",
		"belay rm s$N", "git worktree remove ../g$N")
}

func BenchmarkLs(b *testing.B) {
	w := goSource(b, "src/net")
	w.Sh(`for i in $(seq 50); do belay new s$i; done; sleep 1
		for d in ../work.worktrees/s*; do (cd $d; echo x > new; git add new; git commit -qm new; echo x >> net.go; git status); done`)
	compare(b, w, "", "belay ls", `for d in ../work.worktrees/s*; do
		git -C $d status --porcelain -uno; git -C $d ls-files -o --exclude-standard; git -C $d log --oneline main..HEAD; done`)
}
