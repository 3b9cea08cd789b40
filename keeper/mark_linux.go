package keeper

import (
	"errors"
	"math/rand/v2"
	"syscall"

	"golang.org/x/sys/unix"
)

// A job's mark is the soft RLIMIT_LOCKS, which Linux has not enforced since 2.4.25.
// Unlike a variable, it survives env -i and programs that overwrite their
// environment. sudo and su reset it.
const (
	noMark    uint64 = unix.RLIM_INFINITY
	leastMark uint64 = 1 << 62 // no limit that a person sets is this large
)

func newMark() uint64 { return leastMark + rand.Uint64N(leastMark) }

// isMark keeps a damaged record from claiming every process that has no mark.
func isMark(limit uint64) bool { return leastMark <= limit && limit < 2*leastMark }

// readMark returns the limit of pid, or of the caller for 0. Another user's process
// has noMark.
func readMark(pid int) (limit uint64, gone bool) {
	var current unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &current); err != nil {
		return noMark, errors.Is(err, syscall.ESRCH)
	}
	return current.Cur, false
}

func markOf(pid int) uint64 {
	limit, _ := readMark(pid)
	return limit
}

// replaceMark changes pid's limit only if it is old. Where the hard limit or a
// sandbox forbids that, nothing carries the mark and reap goes by its other means.
func replaceMark(pid int, old, next uint64) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == old {
		limit.Cur = min(next, limit.Max)
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
	}
}

// takeMark marks the calling process and returns what it carried before.
func takeMark(mark uint64) (outer uint64) {
	outer = markOf(0)
	replaceMark(0, outer, mark)
	return outer
}
