package proc

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// noPidfd stands for the descriptor where the kernel (before 5.3) or a seccomp
// filter gives none. The pid could then be reused between the check and the kill,
// but only if the process ended and the pids wrapped in those microseconds.
const noPidfd = -1

// pin opens the pid first and checks the identity second, so that the descriptor
// is known to refer to id.
func pin(id ID) (int, error) {
	fd, err := unix.PidfdOpen(id.Pid, 0)
	if errors.Is(err, syscall.ESRCH) {
		return noPidfd, ErrGone
	} else if err != nil {
		fd = noPidfd
	}
	if _, err := id.Stat(); err != nil {
		unpin(fd)
		return noPidfd, err
	}
	return fd, nil
}

func unpin(fd int) {
	if fd != noPidfd {
		_ = syscall.Close(fd)
	}
}

func signal(id ID, signals []syscall.Signal) error {
	fd, err := pin(id)
	if err != nil {
		return err
	}
	defer unpin(fd)
	for i, sig := range signals {
		if fd == noPidfd {
			err = syscall.Kill(id.Pid, sig)
		} else {
			err = unix.PidfdSendSignal(fd, sig, nil, 0)
		}
		switch gone := errors.Is(err, syscall.ESRCH); {
		case gone && i == 0:
			return ErrGone
		case gone:
			return nil // an earlier signal has done it
		case err != nil:
			return err
		}
	}
	return nil
}

func wait(ctx context.Context, id ID) error {
	fd, err := pin(id)
	if errors.Is(err, ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	if fd != noPidfd {
		awaitReadable(ctx, fd)
	}
	return pollUntilGone(ctx, id) // at once, unless there was no pidfd
}

// awaitReadable waits in the runtime's poller, which needs no thread, and closes fd.
func awaitReadable(ctx context.Context, fd int) {
	_ = syscall.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Now()) })()
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ready != 0
		})
	}
}
