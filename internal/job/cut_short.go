package job

import (
	"syscall"
	"time"
)

// shutdownLasts is how long before the end of a boot a signal is put down to its shutdown.
const shutdownLasts = 3 * time.Minute

// CutShort returns the ended jobs that nobody meant to end: those lost to a power
// cut, a crash or a kill of belay itself, and those that an orderly shutdown stopped.
func (r Registry) CutShort() ([]Record, error) {
	all, err := r.All()
	// A shutdown sends the same signals as a person, and leaves no note of its time.
	// What gives it away is that no job of that boot began or ended much later.
	lastSign := map[string]time.Time{}
	for _, rec := range all {
		sign := rec.Ended
		if rec.Exit == nil || rec.lost() { // its end was noted later, by a reap
			sign = rec.Started
		}
		if sign.After(lastSign[rec.Scope.Boot]) {
			lastSign[rec.Scope.Boot] = sign
		}
	}
	var cut []Record
	for _, rec := range all {
		if rec.Live() || r.request(rec.ID) != nil {
			continue
		}
		if rec.lost() || rec.rebooted() && rec.signalled() && lastSign[rec.Scope.Boot].Sub(rec.Ended) < shutdownLasts {
			cut = append(cut, rec)
		}
	}
	return cut, err
}

func (r Record) lost() bool { return r.Exit.Reason == ByReboot || r.Exit.Reason == ByBelayKilled }

// signalled covers a signal that reached the command before it reached belay.
func (r Record) signalled() bool {
	const bySignal = 128
	sig := syscall.Signal(r.Exit.Code - bySignal)
	return (r.Exit.Reason == ByStop || r.Exit.Reason == ByItself) &&
		(sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGKILL)
}
