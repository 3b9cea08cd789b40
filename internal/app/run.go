package app

import (
	"context"
	"time"

	"github.com/belay-cli/belay/internal/agent"
	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/keeper"
)

// RunOptions says what `belay run` runs, and where.
type RunOptions struct {
	Command []string
	Here    bool

	Grace   *time.Duration // nil for the configured one
	Timeout time.Duration
	Owner   int
	Limits  keeper.Limits
	Isolate bool

	// Starting is called just before the command starts, from when signals are its own.
	Starting func()
}

// Run runs a command in the foreground, as a job.
func (a *App) Run(ctx context.Context, opts RunOptions) (job.Exit, error) {
	cfg, err := config.Load("")
	if err != nil {
		return job.Exit{}, err
	}
	a.ReapInPassing(ctx)
	spec := job.Spec{
		Label:   job.Label{Origin: job.FromRun, Agent: agent.Identify(opts.Command)},
		Command: agent.Contain(ctx, opts.Command), Dir: a.Dir,
		Foreground: &keeper.Foreground{PassCtrlC: cfg.CtrlC == config.CtrlCPass},
		Grace:      cfg.Grace, Timeout: opts.Timeout, Owner: opts.Owner, Spare: cfg.Spare,
		Limits: opts.Limits, Isolate: opts.Isolate,
		Registered: func() error {
			opts.Starting()
			return nil
		},
	}
	if opts.Grace != nil {
		spec.Grace = *opts.Grace
	}
	return a.Jobs().Run(ctx, spec)
}

func (a *App) nearSession() job.SessionRef { return job.SessionRef{} }

func (a *App) sessionID(string) (string, bool) { return "", false }
