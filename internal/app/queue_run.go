package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/gh"
	"github.com/belay-cli/belay/internal/git"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/notify"
	"github.com/belay-cli/belay/internal/queue"
	"github.com/belay-cli/belay/internal/session"
	"github.com/belay-cli/belay/internal/task"
	"github.com/belay-cli/belay/keeper"
)

// A QueueWatcher follows a run of the queue.
type QueueWatcher interface {
	queue.Observer
	// Doing is the narration of one task's step.
	Doing(id queue.ID, message string)
}

// RunQueue is the work of a runner's job. It returns when ctx ends or the settings say so.
func (a *App) RunQueue(ctx context.Context, settings queue.Settings, watcher QueueWatcher) (queue.Tally, error) {
	w, err := a.Workspace()
	if err != nil {
		return queue.Tally{}, err
	}
	settings.Among.Workers = map[string]int{}
	for _, lane := range w.Config.Lanes() {
		settings.Among.Workers[LaneName(lane.Name)] = lane.Workers
	}
	observer := &queueNotifier{QueueWatcher: watcher, app: a, settings: w.Config}
	defer observer.sending.Wait()
	runner := &queue.Runner{Queue: queueOf(w), Executor: &executor{app: a, watcher: watcher}, Observer: observer, Settings: settings}
	return runner.Run(ctx)
}

// checkQueue refuses a run in which every task would meet the same obstacle.
func (a *App) checkQueue(ctx context.Context, settings queue.Settings) (*session.Workspace, error) {
	w, err := a.Workspace()
	if err != nil {
		return nil, err
	}
	if settings.Delivery.PR {
		if err := gh.Installed(); err != nil {
			return nil, err
		}
	}
	_, verifyErr := w.Config.Verify.Get()
	if err := cmp.Or(verifyErr, checkTrust(w.Config, config.PostCreate, config.PostTask, config.PreRemove, config.PostRemove)); err != nil {
		return nil, err
	}
	snapshot, err := queueOf(w).Snapshot(ctx)
	if err != nil || settings.BudgetUSD == 0 {
		return w, err
	}
	counted := map[string]bool{}
	for _, t := range snapshot.Tasks {
		spec := inLane(w.Config, t)
		if t.State != queue.Waiting || counted[spec.Agent] || settings.Among.Lane != "" && t.Lane != settings.Among.Lane {
			continue
		}
		counted[spec.Agent], spec.Budget = true, settings.BudgetUSD
		if err := a.CheckTask(ctx, spec); err != nil {
			return nil, fmt.Errorf("task %s: %w", t.ID, err)
		}
	}
	return w, nil
}

// DetachQueue starts belay with args, which run the queue, as a detached job.
func (a *App) DetachQueue(ctx context.Context, settings queue.Settings, args []string) (job.Record, error) {
	spec, cfg, err := a.queueJob(ctx, settings, args)
	if err != nil {
		return job.Record{}, err
	}
	return a.Detach(ctx, spec, cfg, DetachOptions{})
}

// ForegroundQueue is DetachQueue for a job in the foreground, and waits for it.
// starting is called just before the signals become the job's.
func (a *App) ForegroundQueue(ctx context.Context, settings queue.Settings, args []string, starting func()) (job.Exit, error) {
	spec, _, err := a.queueJob(ctx, settings, args)
	if err != nil {
		return job.Exit{}, err
	}
	git.Close()
	// The runner treats a second Ctrl-C as every other command of belay's does.
	spec.Foreground = &keeper.Foreground{PassCtrlC: true}
	spec.Registered = func() error { starting(); return nil }
	exit, err := a.Jobs().Run(ctx, spec)
	if err == nil && exit.Code != 0 {
		a.ReapInPassing(ctx) // a runner that was killed could not close its jobs' records
	}
	return exit, err
}

// queueJob makes a runner a job even in the foreground. Otherwise shutdown would
// stop its agents, and it would start the next ones.
func (a *App) queueJob(ctx context.Context, settings queue.Settings, args []string) (job.Spec, *config.Config, error) {
	w, err := a.checkQueue(ctx, settings)
	if err != nil {
		return job.Spec{}, nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return job.Spec{}, nil, err
	}
	a.ReapInPassing(ctx)
	grace := w.Config.Grace
	for _, table := range w.Config.Agents() {
		grace = max(grace, table.Grace)
	}
	const toRecordTheStop = 5 * time.Second // after its agents have had their own grace
	// At the root: the directory that the person is in may be a session that a task removes.
	return job.Spec{
		Label:   job.Label{Name: "queue", Origin: job.FromQueue},
		Command: append([]string{self}, args...), Dir: w.Root, Env: environInPlace(w.Root),
		Grace: grace + toRecordTheStop, Spare: w.Config.Spare,
	}, w.Config, nil
}

// A queueNotifier tells the person, wherever they are, how each task ends and that
// the queue has paused itself. A slow webhook holds no worker up.
type queueNotifier struct {
	QueueWatcher
	app      *App
	settings *config.Config
	sending  sync.WaitGroup

	surveyed bool
	pause    *queue.Pause
}

func (n *queueNotifier) Changed(t queue.Task) {
	n.QueueWatcher.Changed(t)
	if t.State == queue.Running || t.State == queue.Waiting {
		return
	}
	note := task.Headline(cmp.Or(t.Reason, t.Title()), noteWidth)
	event := notify.Event{Kind: notify.Done, Detail: fmt.Sprintf("task %s %s: %s", t.ID, t.State, note)}
	if t.State == queue.Blocked {
		event = notify.Event{Kind: notify.Blocked, Detail: fmt.Sprintf("task %s: %s", t.ID, note)}
	}
	event.Agent, event.Session = cmp.Or(inLane(n.settings, t).Agent, n.settings.DefaultAgent), t.Work.Session
	n.send(event)
}

func (n *queueNotifier) Surveyed(tally queue.Tally) {
	n.QueueWatcher.Surveyed(tally)
	if p := tally.Pause; p != nil && !p.ByHand && n.surveyed && (n.pause == nil || *n.pause != *p) {
		n.send(notify.Event{Kind: notify.Waiting, Agent: "the queue", Detail: task.Headline(p.Reason, noteWidth)})
	}
	n.surveyed, n.pause = true, tally.Pause
}

func (n *queueNotifier) send(event notify.Event) {
	n.sending.Go(func() { n.app.Notify(context.Background(), n.settings, event) })
}
