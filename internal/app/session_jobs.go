package app

import (
	"context"
	"slices"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/session"
	"github.com/belay-cli/belay/internal/store"
)

// SessionRef returns s as a job's label names it. A nil s is no session.
func SessionRef(s *session.Session) job.SessionRef {
	if s == nil {
		return job.SessionRef{}
	}
	return job.SessionRef{ID: s.ID, Name: s.Name, Workspace: store.Raw(s.Workspace.Root)}
}

// sessionJobs returns the live jobs of every session.
func (a *App) sessionJobs() ([]session.Job, error) {
	live, err := a.Jobs().Live()
	var jobs []session.Job
	for _, rec := range live {
		if rec.Session.ID != "" {
			jobs = append(jobs, session.Job{ID: rec.ID, Session: rec.Session.ID, Command: rec.Name, Activity: string(rec.Activity)})
		}
	}
	return jobs, err
}

func (a *App) stopSessionJobs(ctx context.Context, s *session.Session) error {
	jobs, err := a.Jobs().InSession(s.ID)
	if err == nil {
		_, err = a.Jobs().StopAll(ctx, jobs)
	}
	return err
}

// callingJob returns the id of the job that this process is in, or "".
func (a *App) callingJob() string {
	current, _ := a.Jobs().Current()
	return current.ID
}

// guardForce refuses a forced removal that an agent may not make, or that would stop its own caller.
func (a *App) guardForce(s *session.Session) error {
	current, inJob := a.Jobs().Current()
	if !inJob {
		return nil
	}
	if err := a.RefuseAgentsUnlessMadeBy(s.CreatedBy, "force the removal of a session that it did not make"); err != nil {
		return err
	}
	if slices.ContainsFunc(a.Jobs().Lineage(current), func(rec job.Record) bool { return rec.Session.ID == s.ID && rec.Live() }) {
		return fault.Refuse("this command runs in one of its jobs, and would stop itself; end the job, or use another terminal")
	}
	jobs, err := a.Jobs().InSession(s.ID)
	for _, rec := range jobs {
		if err == nil {
			err = a.RefuseAgentsUnlessMadeBy(rec.ID, "stop a job that it did not start")
		}
	}
	return err
}
