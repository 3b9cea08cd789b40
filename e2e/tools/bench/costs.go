//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/belay-cli/belay/internal/proc"
)

// A cost is measured at a Scale of 1 and of 10.
type cost struct {
	name     string
	what     [2]string
	unit     string
	baseline string // empty for an absolute figure
	measure  func(*lab) figure
}

func costs() []cost {
	return []cost{
		{"start", [2]string{"Start and end a job", "… after 10,000 jobs"}, "ms", "bubblewrap", (*lab).startCost},
		{"memory", [2]string{"Memory (PSS) per idle job, of 20", "… of 200"}, "MiB", "", (*lab).memoryCost},
		{"wakeups", [2]string{"Wake-ups a second per idle job, of 20", "… of 200"}, "", "", (*lab).wakeupCost},
		{"stop", [2]string{"Stop 1,000 processes", "… 10,000"}, "ms", "one kill of their group", (*lab).stopCost},
		{"new", [2]string{"`new`, 11,000 files", "… 110,000"}, "ms", "`git worktree add`", (*lab).newCost},
		{"rm", [2]string{"`rm`, 11,000 files", "… 110,000"}, "ms", "`git worktree remove`", (*lab).rmCost},
		{"ls", [2]string{"`ls`, 50 sessions", "… 500"}, "ms", "a loop of three git commands", (*lab).lsCost},
	}
}

func reportCosts(t trial, wanted func(string) bool, small bool) {
	if !slices.ContainsFunc(costs(), func(c cost) bool { return wanted(c.name) }) {
		return
	}
	printHeader("Cost", "belay", "Baseline", "Ratio")
	for _, c := range costs() {
		for i, scale := range []int{1, 10} {
			if !wanted(c.name) || small && scale > 1 {
				continue
			}
			t.Cost, t.Scale = c.name, scale
			f := t.run()
			if c.baseline == "" {
				printRow(c.what[i], amount(f.Ours, c.unit), "", "")
			} else {
				printRow(c.what[i], amount(f.Ours, c.unit), amount(f.Baseline, c.unit)+", "+c.baseline, fmt.Sprintf("%.2f", f.Ours/f.Baseline))
			}
		}
	}
}

func amount(value float64, unit string) string {
	decimals := 0
	if value < 20 {
		decimals = 1
	}
	return strings.TrimSpace(fmt.Sprintf("%.*f %s", decimals, value, unit))
}

func here(command ...string) []string { return append([]string{"belay", "run", "--here"}, command...) }

func (l *lab) startCost() figure {
	if l.Scale > 1 {
		for range 10_000 {
			l.time(here("true")...)
		}
		l.settle()
	}
	return inTurns(201,
		func(int) float64 { return l.time(here("true")...) },
		func(int) float64 { return l.time(append(bubblewrap(), "true")...) })
}

// idleJobs returns the number of jobs, and belay's processes once they are at rest.
func (l *lab) idleJobs() (float64, []proc.Info) {
	jobs := 20 * l.Scale
	for range jobs {
		l.start(here("sleep", "600")...)
	}
	until("the jobs have started", func() bool { return len(running(l.Belay)) == 2*jobs })
	time.Sleep(3 * time.Second)
	return float64(jobs), running(l.Belay)
}

// total adds up the lines that start with key, in the files of each process that match pattern.
func total(processes []proc.Info, pattern, key string) (sum float64) {
	for _, p := range processes {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", p.Pid, pattern))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			for line := range strings.Lines(string(content)) {
				if strings.HasPrefix(line, key) {
					value, _ := strconv.ParseFloat(strings.Fields(line)[1], 64)
					sum += value
				}
			}
		}
	}
	return sum
}

func (l *lab) memoryCost() figure {
	jobs, processes := l.idleJobs()
	return figure{Ours: total(processes, "smaps_rollup", "Pss:") / 1024 / jobs}
}

func (l *lab) wakeupCost() figure {
	const seconds = 5
	jobs, processes := l.idleJobs()
	before := total(processes, "task/*/status", "voluntary_ctxt")
	time.Sleep(seconds * time.Second)
	return figure{Ours: (total(processes, "task/*/status", "voluntary_ctxt") - before) / seconds / jobs}
}

func (l *lab) stopCost() figure {
	up := filepath.Join(l.work, "up")
	command := []string{"sh", "-c", fmt.Sprintf("for i in $(seq %d); do sleep 600 & done; : >up; wait", 1000*l.Scale)}
	count := func() int { pids, _ := proc.Pids(); return len(pids) }
	stop := func(argv []string, sign int) float64 {
		quiet := count()
		cmd := l.start(argv...)
		until("the processes have started", func() bool { return os.Remove(up) == nil })
		time.Sleep(500 * time.Millisecond)
		return milliseconds(func() {
			must(syscall.Kill(sign*cmd.Process.Pid, syscall.SIGTERM))
			_ = cmd.Wait()
			until("the processes are gone", func() bool { return count() <= quiet })
		})
	}
	return inTurns(l.rounds(7),
		func(int) float64 { return stop(here(command...), 1) },
		func(int) float64 { return stop(command, -1) })
}

func (l *lab) rounds(atSmallScale int) int {
	if l.Scale > 1 {
		return 3
	}
	return atSmallScale
}

// repository commits copies of a folder of Go's source tree.
func (l *lab) repository(folder string, copies int) {
	l.sh(`git init -q .; for i in $(seq "$2"); do cp -RL "$1" copy$i; done; chmod -R u+w .
		git add -A; git commit -qm first; git repack -adq`, filepath.Join(l.GoRoot, folder), strconv.Itoa(copies))
}

func (l *lab) settled(argv ...string) float64 {
	l.settle()
	return l.time(argv...)
}

func (l *lab) newCost() figure {
	l.repository("src", l.Scale)
	return inTurns(l.rounds(5),
		func(i int) float64 { return l.settled("belay", "new", fmt.Sprint("s", i)) },
		func(i int) float64 { return l.settled("git", "worktree", "add", fmt.Sprint("../g", i)) })
}

func (l *lab) rmCost() figure {
	l.repository("src", l.Scale)
	// The status after a second keeps git from reading every file again.
	l.sh(`for i in 0 1 2; do belay new s$i; git worktree add ../g$i; done; sleep 1
		for i in 0 1 2; do git -C "$(belay path s$i)" status; git -C ../g$i status; done`)
	return inTurns(3,
		func(i int) float64 { return l.settled("belay", "rm", fmt.Sprint("s", i)) },
		func(i int) float64 { return l.settled("git", "worktree", "remove", fmt.Sprint("../g", i)) })
}

func (l *lab) lsCost() figure {
	l.repository("src/net", 1)
	l.sh(`for i in $(seq "$1"); do belay new s$i; done; sleep 1; for d in ../work.worktrees/s*; do
		(cd $d; echo x >new; git add new; git commit -qm new; echo x >>copy1/net.go; git status); done`, strconv.Itoa(50*l.Scale))
	const loop = `for d in ../work.worktrees/s*; do git -C $d status --porcelain -uno
		git -C $d ls-files -o --exclude-standard; git -C $d log --oneline main..HEAD; done`
	l.settle()
	return inTurns(l.rounds(7),
		func(int) float64 { return l.time("belay", "ls") },
		func(int) float64 { return l.time("sh", "-c", loop) })
}
