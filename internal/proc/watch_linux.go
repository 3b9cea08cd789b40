package proc

import "time"

const watchInterval = 250 * time.Millisecond

// A Watcher says when it is worth reading the process table again. Linux tells an
// ordinary user of no forks, so this one goes by the clock. It serves only where
// the kernel has no subreaper.
type Watcher struct {
	changes chan struct{}
	closed  chan struct{}
}

// NewWatcher returns a Watcher of no process.
func NewWatcher() (*Watcher, error) {
	w := &Watcher{changes: make(chan struct{}), closed: make(chan struct{})}
	go func() {
		for {
			time.Sleep(watchInterval)
			select {
			case w.changes <- struct{}{}:
			case <-w.closed:
				return
			}
		}
	}()
	return w, nil
}

// Watch adds a process, until it ends.
func (*Watcher) Watch(int) {}

// Changes delivers when a watched process may have forked, executed or ended.
func (w *Watcher) Changes() <-chan struct{} { return w.changes }

// Close ends the watch.
func (w *Watcher) Close() { close(w.closed) }
