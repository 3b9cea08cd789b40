package keeper

import (
	"context"
	"os"
	"slices"
	"syscall"

	"github.com/belay-cli/belay/internal/proc"
)

// scanRounds bounds a scan on a machine that forks faster than it can be read.
const scanRounds = 50

func (t Trace) inside() bool { return isMark(t.Mark) && markOf(0) == t.Mark }

func carriesMark() bool { return isMark(markOf(0)) }

func (t Trace) stop() error { return t.Keeper.Signal(syscall.SIGTERM, syscall.SIGCONT) }

func (t Trace) processes() (members []Member) {
	roots := t.claimed
	if keeper, err := t.Keeper.Stat(); err == nil && !keeper.Dead {
		roots = func(family *proc.Family) []proc.Info {
			children, _ := childrenOf(family, keeper)
			return children
		}
	}
	for _, m := range newSweeper(t, "", roots).members() {
		members = append(members, Member{Process: Process{Pid: m.Pid, Name: m.Name}, Parent: m.Parent, Memory: m.Memory})
	}
	return members
}

func (t Trace) reap(ctx context.Context) Result { return t.sweepWith(ctx, nil) }

// sweepWith ends the processes that t claims, and those that adopted adds.
func (t Trace) sweepWith(ctx context.Context, adopted func(*proc.Family) []proc.Info) Result {
	var s *sweeper
	s = newSweeper(t, t.ownCgroup(), func(family *proc.Family) []proc.Info {
		roots := t.claimed(family)
		if adopted != nil {
			roots = append(roots, adopted(family)...)
		}
		// One that has lost its mark is found only through its parent, which may go first.
		for id := range s.met {
			roots = append(roots, stillThere([]Identity{id})...)
		}
		return topmost(roots)
	})
	return s.run(ctx, t.Grace)
}

// claimed finds the job without its keeper: by the mark, by the cgroup, and by the
// recorded identities.
func (t Trace) claimed(*proc.Family) []proc.Info {
	found := append(marked(t.Mark), stillThere(append([]Identity{t.Command}, t.Remains...))...)
	group := t.ownCgroup()
	for _, pid := range group.pids(false) {
		if info, err := proc.Stat(pid); err == nil && group.holds(pid) {
			found = append(found, info)
		}
	}
	return topmost(found)
}

// marked scans for the mark, youngest first. A process that forks and exits can hop
// out of any one listing, so the scan goes on until a listing brings no new pid that
// died before it could be looked at.
func marked(mark uint64) (found []proc.Info) {
	if !isMark(mark) {
		return nil
	}
	seen := map[int]bool{}
	for round, again := 0, true; again && round < scanRounds; round++ {
		again = false
		pids, _ := proc.Pids()
		for _, pid := range pids {
			if seen[pid] {
				continue
			}
			seen[pid] = true
			if carried, gone := readMark(pid); gone {
				again = true
			} else if carried == mark {
				// The second reading ties the mark to the identity.
				info, err := proc.Stat(pid)
				if err == nil && !info.Dead && markOf(pid) == mark {
					found = append(found, info)
				} else {
					again = true
				}
			}
		}
	}
	slices.Reverse(found)
	return found
}

// topmost drops each process that descends from another in the list. The walk comes
// to it through that one, unless a shared server lies between.
func topmost(infos []proc.Info) []proc.Info {
	listed := map[int]bool{}
	for _, info := range infos {
		listed[info.Pid] = true
	}
	below := map[int]bool{} // by pid: it is listed, or descends from one that is
	var covered func(pid int) bool
	covered = func(pid int) bool {
		if _, known := below[pid]; !known {
			if below[pid] = listed[pid]; !listed[pid] && pid > 1 && pid != os.Getpid() {
				info, err := proc.Stat(pid)
				below[pid] = err == nil && covered(info.Parent)
			}
		}
		return below[pid]
	}
	return slices.DeleteFunc(infos, func(info proc.Info) bool { return covered(info.Parent) })
}
