//go:build linux

package keeper

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/belay-cli/belay/internal/proc"
	"golang.org/x/sys/unix"
)

// mainCalled catches a program that would run its own main in place of a keeper.
var mainCalled bool

// A link is the caller's end of a keeper.
type link struct {
	*lifeline[request, report]
	trace Trace
}

// launch starts a keeper, which does nothing until it is sent its settings.
func launch(attr *syscall.SysProcAttr, dir string) (*link, error) {
	if !mainCalled {
		return nil, errors.New("keeper: main must call keeper.Main first")
	}
	scope, err := proc.Here()
	if err != nil {
		return nil, err
	}
	pair, err := socketPair()
	if err != nil {
		return nil, fmt.Errorf("start a keeper: %w", err)
	}
	pid, err := forkKeeper(pair[1], attr, dir)
	_ = syscall.Close(pair[1])
	if err != nil {
		_ = syscall.Close(pair[0])
		return nil, fmt.Errorf("start a keeper: %w", err)
	}
	l := &link{lifeline: newLifeline[request, report](pair[0])}
	l.trace = Trace{Scope: scope, Mark: newMark(), Keeper: Identity{Pid: pid}}
	info, statErr := proc.Stat(pid)
	l.trace.Keeper.Start = info.Start
	l.trace.Caller, err = proc.Self()
	if err = errors.Join(statErr, err); err != nil {
		l.dismiss()
		return nil, fmt.Errorf("start a keeper: %w", err)
	}
	return l, nil
}

func forkKeeper(line int, attr *syscall.SysProcAttr, dir string) (int, error) {
	self, err := ownExecutable()
	if err != nil {
		return 0, err
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer syscall.Close(null)
	// The keeper has no use for streams, but a crash of its own should be seen.
	files := descriptorTable([3]int{null, null, syscall.Stderr}, append(inheritedDescriptors(), line))
	return syscall.ForkExec(self, []string{keeperName, protocol, strconv.Itoa(line)}, &syscall.ProcAttr{
		Dir:   dir,
		Env:   append([]string{"GOMAXPROCS=1"}, os.Environ()...), // the runtime takes the first
		Files: files,
		Sys:   attr,
	})
}

// dismiss closes the lifeline and collects the keeper, which is thereby told to end.
func (l *link) dismiss() Status {
	l.close()
	var status syscall.WaitStatus
	for {
		if _, err := syscall.Wait4(l.trace.Keeper.Pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return statusOf(status)
		}
	}
}

func statusOf(status syscall.WaitStatus) Status {
	if status.Signaled() {
		return Status{Signal: status.Signal()}
	}
	return Status{Code: status.ExitStatus()}
}

// inheritedDescriptors lists those above 2 that an exec would pass on.
func inheritedDescriptors() []int {
	open, _ := proc.OpenDescriptors()
	return slices.DeleteFunc(open, func(fd int) bool {
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		return fd <= 2 || err != nil || flags&unix.FD_CLOEXEC != 0
	})
}

// descriptorTable makes ForkExec's Files: the streams, and each of kept at its own
// number. Those have to be listed, or ForkExec may park a descriptor on top of one.
func descriptorTable(streams [3]int, kept []int) []uintptr {
	const closed = ^uintptr(0)
	table := []uintptr{uintptr(streams[0]), uintptr(streams[1]), uintptr(streams[2])}
	for _, fd := range kept {
		for len(table) <= fd {
			table = append(table, closed)
		}
		table[fd] = uintptr(fd)
	}
	return table
}

// spawnRequest describes c for the keeper.
func (c *Cmd) spawnRequest(dir string, where placement) (*spawn, error) {
	// A failed chdir would otherwise read as a missing program.
	if dir != "" {
		if info, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("enter the job's directory: %w", err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("enter the job's directory: %s: %w", dir, syscall.ENOTDIR)
		}
	}
	args := c.Args
	if len(args) == 0 {
		args = []string{c.Path}
	}
	return &spawn{
		Path:      []byte(c.Path),
		Dir:       []byte(dir),
		Args:      toBytes(args),
		Env:       toBytes((&exec.Cmd{Env: c.Env, Dir: c.Dir}).Environ()),
		Placement: where,
		Group:     syscall.Getpgrp(),
	}, nil
}

// startError explains the errno that a keeper reported for c.
func (c *Cmd) startError(errno syscall.Errno) error {
	switch {
	case errno == syscall.EAGAIN || errno == syscall.ENOMEM || errno == syscall.EMFILE:
		return fmt.Errorf("start %s: %w", c.Path, errno)
	case errno == syscall.ENOENT && !hasSlash(c.Path):
		return &StartError{Name: c.Path, Err: exec.ErrNotFound}
	}
	return &StartError{Name: c.Path, Err: errno}
}
