package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/job/jobterm"
	"github.com/belay-cli/belay/internal/session"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/term"
)

// Restart runs a detached job's command again, and waits for its readiness test.
func (a *App) Restart(ctx context.Context, rec job.Record) (job.Record, error) {
	if err := a.RefuseAgentsUnlessMadeBy(rec.ID, "restart "+rec.Title()+", which it did not start"); err != nil {
		return rec, err
	}
	settings, err := a.Jobs().Settings(rec.ID)
	if err != nil {
		return rec, err
	}
	if err := a.runAgain(ctx, rec, settings); err != nil {
		return rec, err
	}
	if rec, err = a.Jobs().Get(rec.ID); err != nil {
		return rec, err
	}
	return a.awaitReady(ctx, rec, settings.Ready)
}

func (a *App) runAgain(ctx context.Context, rec job.Record, settings job.Settings) error {
	defer a.Waiting("waiting for %s to stop", rec.Title())()
	turn, err := a.Jobs().LockRestart(ctx, rec.ID)
	if err != nil {
		return err
	}
	defer turn.Unlock()
	if err = a.Jobs().Terminal(rec.ID).Restart(ctx); errors.Is(err, jobterm.ErrEnded) {
		return a.revive(ctx, rec.ID, settings)
	}
	return terminalError(rec, "restart", err)
}

// revive gives an ended job a new front.
func (a *App) revive(ctx context.Context, id string, settings job.Settings) error {
	rec, err := a.Jobs().Wait(ctx, id)
	if err != nil {
		return err
	}
	if settings.Owner.Pid != 0 && (!rec.Here() || !settings.Owner.Alive()) {
		return fault.Refuse("%s was to end with process %d, which is gone", rec.Title(), settings.Owner.Pid).
			To("start its command as a new job", append([]string{"belay", "-C", string(rec.Dir), "start"}, rec.Args()...)...)
	}
	a.AwaitFronts(ctx, rec)
	there, where, err := a.placeOf(rec)
	if err != nil {
		return err
	}
	visit, spec, err := there.enterToRun(ctx, RunOptions{EnterOptions: where})
	if err != nil {
		return err
	}
	defer visit.Unlock()
	order := job.Order{
		Revive: id, Label: rec.Label, Command: rec.Command, Dir: store.Raw(spec.Dir), Env: store.Raws(spec.Env),
		Settings: settings, Size: term.SizeOf(os.Stdout, os.Stderr, os.Stdin),
	}
	order.Label.Session = spec.Session
	// The job goes back to its parent if that lives, and else to the caller's job, as a new one would.
	caller := a.callingJob()
	if parent, _ := a.Jobs().Get(rec.Parent); rec.Parent != "" && !parent.Trace.Kept() && !rec.Persist {
		a.say("the job that started %s has ended, and no longer owns it", rec.Title())
		order.Label.Parent = caller
	}
	order.Escape = caller != "" && caller != order.Label.Parent
	if _, err = a.Jobs().StartDetached(ctx, order); err != nil {
		there.leaveAfterRun(ctx, visit)
	}
	return err
}

// placeOf finds where an ended job ran, following its session through renames.
func (a *App) placeOf(rec job.Record) (*App, EnterOptions, error) {
	there, where := *a, EnterOptions{Here: true, Command: rec.Args()}
	if there.Dir = string(rec.Dir); rec.Session.ID == "" {
		if _, err := os.Stat(there.Dir); errors.Is(err, fs.ErrNotExist) {
			return nil, where, fault.Fail("%s ran in %s, which is gone", rec.Title(), there.Dir).To("make it again", "mkdir", "-p", there.Dir)
		}
		return &there, where, nil
	}
	s, err := a.sessionByID(rec.Session.ID)
	if errors.Is(err, session.ErrNotFound) {
		err = fault.Fail("the session of %s has been removed", rec.Title()).To("bring it back", "belay", "restore", rec.Session.Name)
	}
	if err != nil {
		return nil, where, err
	}
	if err := s.Usable(); err != nil {
		return nil, where, err
	}
	there.Dir, where.Here, where.Name = s.Path(), false, s.Name
	for _, folder := range append(store.Strings(s.Former), s.Path()) {
		if subdir, err := filepath.Rel(folder, string(rec.Dir)); err == nil && filepath.IsLocal(subdir) {
			there.Dir = s.Subdir(subdir)
		}
	}
	return &there, where, nil
}
