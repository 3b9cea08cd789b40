package proc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Watcher says when it is worth reading the process table again. A kqueue tells
// that a process has forked, but not what the child is.
type Watcher struct {
	queue   int
	cancel  [2]int // a pipe, whose closing ends the wait
	changes chan struct{}
}

// NewWatcher returns a Watcher of no process.
func NewWatcher() (*Watcher, error) {
	w := &Watcher{changes: make(chan struct{}, 1)}
	var err error
	if w.queue, err = unix.Kqueue(); err != nil { // no child inherits a kqueue
		return nil, os.NewSyscallError("kqueue", err)
	}
	syscall.ForkLock.RLock()
	if err = syscall.Pipe(w.cancel[:]); err == nil {
		syscall.CloseOnExec(w.cancel[0])
		syscall.CloseOnExec(w.cancel[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		_ = syscall.Close(w.queue)
		return nil, os.NewSyscallError("pipe", err)
	}
	_ = w.add(unix.Kevent_t{Ident: uint64(w.cancel[0]), Filter: unix.EVFILT_READ})
	go w.listen()
	return w, nil
}

func (w *Watcher) add(event unix.Kevent_t) error {
	event.Flags = unix.EV_ADD | unix.EV_CLEAR
	_, err := unix.Kevent(w.queue, []unix.Kevent_t{event}, nil, nil)
	return err
}

func (w *Watcher) watch(pid int, notes uint32) error {
	return w.add(unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Fflags: notes})
}

// Watch adds a process, until it ends. It reports a change at once, because the
// process may have forked since the table was read.
func (w *Watcher) Watch(pid int) {
	_ = w.watch(pid, unix.NOTE_FORK|unix.NOTE_EXEC|unix.NOTE_EXIT)
	w.report()
}

func (w *Watcher) report() {
	select {
	case w.changes <- struct{}{}:
	default:
	}
}

func (w *Watcher) listen() {
	defer syscall.Close(w.queue)
	defer syscall.Close(w.cancel[0])
	var events [64]unix.Kevent_t
	for {
		n, err := unix.Kevent(w.queue, nil, events[:], nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		w.report()
		for _, event := range events[:max(n, 0)] {
			if event.Filter == unix.EVFILT_READ {
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// Changes delivers after a watched process has forked, executed or ended.
func (w *Watcher) Changes() <-chan struct{} { return w.changes }

// Close ends the watch.
func (w *Watcher) Close() { _ = syscall.Close(w.cancel[1]) }
