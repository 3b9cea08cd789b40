package app

import (
	"cmp"
	"context"
	"os"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/notify"
)

// NotifyCommand is the hidden command that delivers a notification for a hook,
// which cannot wait for a network or for a person's command.
const NotifyCommand = "notify-waiting"

// setActivity records whether the agent of a live job works or waits, and tells the
// person when it begins to wait; detail may say what for. It waits for nobody.
func (a *App) setActivity(rec job.Record, activity job.Activity, detail string) error {
	if rec.Activity == activity {
		return nil
	}
	if err := a.Jobs().SetActivity(rec.ID, activity); err != nil {
		return err
	}
	// A task's agent is not waiting for a person when its turn ends, and the task reports for itself.
	if activity != job.Waiting || rec.Origin == job.FromTask {
		return nil
	}
	if target, err := a.notifyTarget(rec); target == "" {
		return err
	}
	const maxDetail = 4096 // an argument's size is limited
	courier, err := job.Self(NotifyCommand, "--", rec.ID, detail[:min(len(detail), maxDetail)])
	if err != nil {
		return err
	}
	courier.Env = append(os.Environ(), "BELAY_HOME="+string(a.Home))
	if err := courier.Start(); err != nil {
		return err
	}
	go courier.Wait() //nolint:errcheck // only so that a caller that lives on has no zombie
	return nil
}

// NotifyWaiting is the work of NotifyCommand.
func (a *App) NotifyWaiting(ctx context.Context, id, detail string) error {
	rec, err := a.Jobs().Get(id)
	if err == nil {
		a.notifyOf(ctx, rec, notify.Event{Kind: notify.Waiting, Detail: detail})
	}
	return err
}

// Notify delivers an event as cfg says, if it does, within notify.Timeout. A failure is a warning.
func (a *App) Notify(ctx context.Context, cfg *config.Config, event notify.Event) {
	target, err := cfg.Notify.Get()
	if err == nil && target != "" {
		err = notify.Send(ctx, target, cfg.Root, event)
	}
	if err != nil {
		a.warn("no notification was sent: %v", err)
	}
}

func (a *App) notifyOf(ctx context.Context, rec job.Record, event notify.Event) {
	cfg, err := a.configOfJob(rec)
	if err != nil {
		a.warn("no notification was sent: %v", err)
		return
	}
	event.Agent, event.Session, event.Job = rec.Agent, rec.Session.Name, rec.ID
	a.Notify(ctx, cfg, event)
}

// notifyOfEnd tells of an agent that has ended, unless someone stopped it.
func (a *App) notifyOfEnd(ctx context.Context, rec job.Record) {
	if rec.Agent == "" || rec.Exit.Category == job.Interrupted {
		return
	}
	defer a.Waiting("sending a notification")()
	switch exit := rec.Exit; {
	case exit.Blocked != "":
		a.notifyOf(ctx, rec, notify.Event{Kind: notify.Blocked, Detail: exit.Blocked})
	case exit.Category == job.Success:
		a.notifyOf(ctx, rec, notify.Event{Kind: notify.Done, Detail: exit.Message})
	default:
		a.notifyOf(ctx, rec, notify.Event{Kind: notify.Done, Detail: cmp.Or(exit.Message, exit.String())})
	}
}

func (a *App) notifyTarget(rec job.Record) (string, error) {
	cfg, err := a.configOfJob(rec)
	if err != nil {
		return "", err
	}
	return cfg.Notify.Get()
}

func (a *App) configOfJob(rec job.Record) (*config.Config, error) {
	if rec.Session.ID != "" {
		return config.Load(string(rec.Session.Workspace))
	}
	there := *a
	there.Dir = string(rec.Dir)
	return there.Config()
}
