package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/text"
)

// FindJob returns the job that a person means by word.
func (a *App) FindJob(word string) (job.Record, error) { return a.Jobs().Find(word, a.nearSession()) }

// FindJobs is FindJob, except that a session's name means all of its jobs.
func (a *App) FindJobs(word string) ([]job.Record, error) {
	return a.Jobs().FindAll(word, a.nearSession())
}

// nearSession says where the person is. Jobs can be found whatever state that is in.
func (a *App) nearSession() job.SessionRef {
	w, err := a.Workspace()
	switch {
	case err != nil:
		return job.SessionRef{}
	case w.Current != nil:
		return SessionRef(w.Current)
	}
	return job.SessionRef{Workspace: store.Raw(w.Root)}
}

// SelectJobs returns, once each, the jobs that words mean and the live ones of group.
func (a *App) SelectJobs(words []string, group string) ([]job.Record, error) {
	var selected []job.Record
	add := func(jobs []job.Record) {
		for _, rec := range jobs {
			if !slices.ContainsFunc(selected, func(other job.Record) bool { return other.ID == rec.ID }) {
				selected = append(selected, rec)
			}
		}
	}
	for _, word := range words {
		jobs, err := a.FindJobs(word)
		if err != nil {
			return nil, err
		}
		if !jobs[0].Live() { // a session with a long past
			jobs = jobs[len(jobs)-1:]
		}
		add(jobs)
	}
	if group == "" {
		return selected, nil
	}
	all, err := a.Jobs().All()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(rec job.Record) bool { return rec.Group != group })
	if len(all) == 0 {
		return nil, fault.Fail("no job is in the group %s", text.Quote(group)).To("list the jobs", "belay", "ps")
	}
	add(slices.DeleteFunc(all, func(rec job.Record) bool { return !rec.Live() }))
	return selected, nil
}

// mayStop refuses all of the jobs if the caller is an agent that did not start one.
func (a *App) mayStop(jobs []job.Record) error {
	for _, rec := range jobs {
		if !rec.Live() {
			continue
		}
		if err := a.RefuseAgentsUnlessMadeBy(rec.ID, "stop "+rec.Title()+", which it did not start"); err != nil {
			return err
		}
	}
	return nil
}

// StopJobs stops jobs in parallel and returns their last records.
func (a *App) StopJobs(ctx context.Context, jobs []job.Record) ([]job.Record, error) {
	if err := a.mayStop(jobs); err != nil {
		return nil, err
	}
	bySession := map[string][]string{}
	for _, rec := range jobs {
		if rec.Live() {
			bySession[rec.Session.ID] = append(bySession[rec.Session.ID], rec.ID)
		}
	}
	for sessionID, ids := range bySession {
		if err := a.BeforeStop(ctx, sessionID, ids...); err != nil {
			return nil, err
		}
	}
	defer a.Waiting("waiting for %s to stop", text.Plural(len(jobs), "job"))()
	stopped, err := a.Jobs().StopAll(ctx, jobs)
	a.AwaitFronts(ctx, stopped...)
	return stopped, err
}

// SignalJobs sends sig to the command of each job.
func (a *App) SignalJobs(jobs []job.Record, sig job.Signal) error {
	if err := a.mayStop(jobs); err != nil {
		return err
	}
	var errs []error
	for _, rec := range jobs {
		if err := rec.Trace.Signal(syscall.Signal(sig)); err != nil {
			errs = append(errs, fmt.Errorf("cannot signal %s, which is %s: %w", rec.Title(), rec.State, err))
		}
	}
	return errors.Join(errs...)
}

// Done ends the job that this process is in.
func (a *App) Done(request job.Request) (job.Record, error) {
	rec, ok := a.Jobs().Current()
	if !ok {
		return rec, fault.Fail("done ends the job that it is called from, and this is not inside one").
			To("see the jobs that stop can end", "belay", "ps")
	}
	rec.State = job.Stopping
	return rec, a.Jobs().Ask(rec.ID, request)
}

// Reap ends orphaned jobs and returns them.
func (a *App) Reap(ctx context.Context, dryRun bool) ([]job.Record, error) {
	if dryRun {
		live, err := a.Jobs().Live()
		return slices.DeleteFunc(live, func(rec job.Record) bool { return rec.State != job.Orphaned }), err
	}
	defer a.Waiting("waiting for orphaned jobs to stop")()
	reaped, err := a.Jobs().Reap(ctx, job.Thoroughly)
	for _, rec := range reaped {
		if len(rec.Exit.Unkillable) > 0 {
			err = errors.Join(err, fmt.Errorf("job %s still has processes that could not be killed", rec.Title()))
		}
	}
	return reaped, err
}

// Shutdown stops every job and returns them.
func (a *App) Shutdown(ctx context.Context, dryRun bool) ([]job.Record, error) {
	if err := a.RefuseAgents("stop every job"); err != nil && !dryRun {
		return nil, err
	}
	var stopped []job.Record
	asked := map[string]bool{}
	defer a.Waiting("waiting for jobs to stop")()
	// A job may start another as it ends, such as a hook, or a task's next attempt.
	for range shutdownRounds {
		live, err := a.Jobs().Live()
		live = slices.DeleteFunc(live, func(rec job.Record) bool { return asked[rec.ID] || !rec.Here() })
		if dryRun {
			return live, err
		} else if err != nil || len(live) == 0 {
			break
		}
		for _, rec := range live {
			asked[rec.ID] = true
		}
		ended, err := a.Jobs().StopAll(ctx, live)
		a.AwaitFronts(ctx, ended...)
		if stopped = append(stopped, ended...); err != nil {
			return stopped, err
		}
	}
	a.StopSweeps(ctx)
	_, err := a.Jobs().Reap(ctx, job.Thoroughly)
	return stopped, err
}

const shutdownRounds = 5
