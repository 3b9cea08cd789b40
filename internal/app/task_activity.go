package app

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/queue"
	"github.com/belay-cli/belay/internal/task"
)

// TaskActivity is all that tasks have done in a workspace, or in a directory outside any.
type TaskActivity struct {
	Root    string
	Records []task.Record
	Queue   queue.Snapshot
	Jobs    []job.Entry // the ended ones
	// ReportsDir is where its past reports are kept.
	ReportsDir string
}

// TaskActivity reads it. What cannot be read is stepped over, with a warning.
func (a *App) TaskActivity(ctx context.Context) (TaskActivity, error) {
	w, _, err := a.surroundings()
	if err != nil {
		return TaskActivity{}, err
	}
	defer a.Waiting("reading the tasks' journals")()
	ledger := task.OpenLedger(a.Home, a.rootOf(w))
	activity := TaskActivity{Root: a.rootOf(w), ReportsDir: filepath.Join(ledger.Dir(), "reports")}
	if activity.Records, err = ledger.Records(); err != nil {
		a.warn("%v", err)
	}
	inPlace := slices.DeleteFunc(slices.Clone(activity.Records), func(r task.Record) bool { return !r.Spec.Here })
	activity.Jobs = slices.DeleteFunc(a.Jobs().History(), func(e job.Entry) bool {
		ranFor := func(r task.Record) bool {
			return partOf(job.Entry{Started: r.Started, Ended: r.Active}, e)
		}
		return e.Exit == nil || string(e.Session.Workspace) != activity.Root && !slices.ContainsFunc(inPlace, ranFor)
	})
	if w == nil {
		return activity, nil
	}
	for i, record := range activity.Records {
		if s, err := w.Get(record.Place); !record.Spec.Here && err == nil {
			activity.Records[i].Spec.Session = s.Name // it may have been renamed
		}
	}
	activity.Queue, err = queueOf(w).Snapshot(ctx)
	for _, damage := range activity.Queue.Damaged {
		a.warn("%v", damage)
	}
	return activity, err
}
