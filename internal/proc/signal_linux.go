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

// Held is a process that was looked up after a descriptor was opened for its pid. A
// signal through the descriptor reaches the process that Info describes, or none.
type Held struct {
	Info
	fd int
}

// Hold looks a process up, so that it can be signalled without a second look.
func Hold(pid int) (Held, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, syscall.ESRCH) {
		return Held{}, ErrGone
	} else if err != nil {
		fd = noPidfd
	}
	held := Held{fd: fd}
	if held.Info, err = stat(pid); err != nil {
		held.Release()
	}
	return held, err
}

// Release must follow every Hold that succeeded.
func (h Held) Release() {
	if h.fd != noPidfd {
		_ = syscall.Close(h.fd)
	}
}

func pin(id ID) (Held, error) {
	held, err := Hold(id.Pid)
	if err == nil && held.ID != id {
		held.Release()
		return Held{}, ErrGone
	}
	return held, err
}

func signal(id ID, signals []syscall.Signal) error {
	held, err := pin(id)
	if err != nil {
		return err
	}
	defer held.Release()
	return held.Signal(signals...)
}

// Signal sends the signals in order.
func (h Held) Signal(signals ...syscall.Signal) error {
	return sendEach(signals, func(sig syscall.Signal) error {
		if h.fd == noPidfd {
			return syscall.Kill(h.Pid, sig)
		}
		return unix.PidfdSendSignal(h.fd, sig, nil, 0)
	})
}

func wait(ctx context.Context, id ID) error {
	held, err := pin(id)
	if errors.Is(err, ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	if held.fd != noPidfd {
		awaitReadable(ctx, held.fd)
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
