package app

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/belay-cli/belay/internal/check"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/task"
)

// BackoffCommand is the hidden command that does nothing for a duration.
const BackoffCommand = "__backoff"

// shortestVisibleWait is the backoff below which nobody could stop it in time.
const shortestVisibleWait = time.Second

// Check implements task.Host.
func (r *taskRun) Check(ctx context.Context, command string) (check.Result, error) {
	if !r.Quiet {
		defer r.Waiting("running %s", command)()
	}
	result, err := check.Run(ctx, r.Jobs(), r.site, command)
	if errors.Is(err, check.ErrStopped) {
		err = task.ErrStopped
	}
	return result, err
}

// Wait implements task.Host. The wait is a job, or else stop and shutdown would
// find nothing to end, and the task would go on to start another agent.
func (r *taskRun) Wait(ctx context.Context, d time.Duration) error {
	over := time.After(d)
	if self, err := os.Executable(); err == nil && d >= shortestVisibleWait {
		spec := r.site
		spec.Name, spec.Origin, spec.Command = "backoff", job.FromTask, []string{self, BackoffCommand, d.String()}
		exit, err := r.Jobs().Run(ctx, spec)
		if errors.Is(err, job.ErrStopped) || exit.Category == job.Interrupted {
			return task.ErrStopped
		}
	}
	select {
	case <-over:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Land implements task.Host. The session stays until the task's hook has run in it.
func (r *taskRun) Land(ctx context.Context) task.Landing {
	return task.Landing{Problem: "this build cannot land a session"}
}
