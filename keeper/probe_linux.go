package keeper

import (
	"os"
	"syscall"

	"github.com/belay-cli/belay/internal/proc"
	"golang.org/x/sys/unix"
)

func probe() []Support {
	support := func(name string, available bool, with, without string) Support {
		if available {
			return Support{Name: name, Available: true, Detail: with}
		}
		return Support{Name: name, Detail: without}
	}
	table := Support{Name: "process table", Required: true, Available: true, Detail: "/proc shows this PID namespace"}
	if _, err := proc.Here(); err != nil {
		table.Available, table.Detail = false, err.Error()
	}
	subreaper := support("subreaper", adoptOrphans(false) == nil,
		"a job's processes end with it, however they detach",
		"this kernel lets no process adopt orphans")
	subreaper.Required = true
	return []Support{
		table,
		subreaper,
		support("pidfd", hasPidfd(),
			"a signal cannot reach a reused pid",
			"pids are checked just before each signal, and owners are polled"),
		support("mark", canMark(),
			"reap finds a job even after every belay process was killed",
			"if every belay process is killed, reap finds only the cgroup, the command and its children"),
		support("cgroup v2", canMakeCgroup(),
			"a job is killed at once, with what it runs through sudo",
			"none is writable here; jobs end without one, but what runs through sudo is only named"),
	}
}

func hasPidfd() bool {
	fd, err := unix.PidfdOpen(os.Getpid(), 0)
	if err == nil {
		_ = syscall.Close(fd)
	}
	return err == nil
}

func canMark() bool {
	mark := newMark()
	outer := takeMark(mark)
	taken := markOf(0)
	replaceMark(0, taken, outer)
	return taken == mark
}

func canMakeCgroup() bool {
	group := cgroupFor(newMark()).create()
	group.remove()
	return group != ""
}
