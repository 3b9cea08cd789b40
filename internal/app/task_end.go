package app

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/notify"
	"github.com/belay-cli/belay/internal/session"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/task"
)

// noteWidth is how much of a summary the journal and a notification carry.
const noteWidth = 200

func (r *taskRun) emit(event task.Event) {
	switch e := event.(type) {
	case task.Attempt:
		r.noteAgent(e.Agent, "")
	case task.Question:
		if r.Supervisor == nil && r.spec.ResponseTimeout > 0 {
			r.tellPerson(notify.Event{Kind: notify.Waiting, Agent: r.spec.Agent, Detail: task.Headline(e.Text, noteWidth)})
		}
	}
	if r.OnEvent != nil {
		r.OnEvent(event)
	}
}

// tellPerson does not wait, since a slow webhook must not hold up the agent.
func (r *taskRun) tellPerson(event notify.Event) {
	event.Session = r.spec.Session
	r.notifying.Go(func() { r.Notify(context.Background(), r.settings, event) })
}

// noteAgent lets ls name the session's agent, and resume take up its conversation.
func (r *taskRun) noteAgent(name, conversation string) {
	if r.spec.Here {
		return
	}
	if err := r.visit.Session.Update(func(use *session.Use) {
		use.Agent = &session.Agent{Name: name, Command: store.Raws([]string{name}), Subdir: ".", Conversation: conversation, Started: time.Now()}
	}); err != nil {
		r.warn("%v", err)
	}
}

// announce tells the journal, the person and the post_task hook how the task ended.
func (r *taskRun) announce(ctx context.Context, result task.Result, began time.Time) {
	ref := r.site.Session
	ref.Workspace = store.Raw(r.rootOf(r.workspace))
	note := task.Headline(cmp.Or(result.Reason, result.Summary, r.spec.Prompt), noteWidth)
	r.Jobs().Note(job.Entry{
		Type: job.TaskEnded, Started: began, Ended: time.Now(), Session: ref, Agent: result.Agent,
		Name: result.ID, Status: string(result.Status), Summary: note,
	})
	if record, _ := r.ledger.Record(result.ID); record.Conversation != "" {
		r.noteAgent(result.Agent, record.Conversation)
	}
	if result.Status == task.Interrupted {
		return // whoever stopped it knows, and wants nothing more started
	}
	if event := (notify.Event{Kind: notify.Done, Agent: result.Agent, Detail: string(result.Status) + ": " + note}); !r.Quiet {
		if result.Status == task.Blocked {
			event.Kind, event.Detail = notify.Blocked, note
		}
		r.tellPerson(event)
	}
	if s := r.visit.Session; s != nil {
		if err := r.RunHook(ctx, s, config.PostTask, "BELAY_TASK="+result.ID, "BELAY_TASK_STATUS="+string(result.Status)); err != nil {
			r.warn("%v", err)
		}
	}
}

// leave removes a session that has been merged, or was made for a task that never
// got going. Any other stays if there is something to continue or to look at.
func (r *taskRun) leave(ctx context.Context, result *task.Result, falseStart bool) {
	s := r.visit.Session
	if s == nil {
		return
	}
	unwanted := falseStart && r.visit.Created && len(result.Changed) == 0
	if !unwanted && !r.spec.Here && result.Status != task.Complete {
		if err := s.Update(func(use *session.Use) { use.Conversed = true }); err != nil {
			r.warn("%v", err)
		}
	}
	farewell, err := r.Leave(ctx, s.ID)
	if err != nil {
		r.warn("%v", err)
	}
	switch {
	case err == nil && (farewell == nil || farewell.Removed):
		_, err := s.Workspace.Get(s.ID)
		result.SessionRemoved = errors.Is(err, session.ErrNotFound)
	case unwanted:
		result.SessionRemoved = r.Remove(ctx, s, RemoveOptions{disposable: true}).Err == nil
	case result.Merged:
		result.SessionRemoved = r.removeLanded(ctx, s)
	}
	if result.SessionRemoved && unwanted {
		r.ledger.Forget(r.spec.ID, r.place())
	}
}

func (r *taskRun) removeLanded(ctx context.Context, s *session.Session) (removed bool) {
	if err := r.withSession(ctx, s, func(l *session.Locked) error {
		var keptFor []string
		if removed, keptFor = r.removeMerged(ctx, l, r.landed); !removed {
			r.say("kept session %s: %s", s.Name, strings.Join(keptFor, "; "))
		}
		return nil
	}); err != nil {
		r.warn("%v", err)
	}
	return removed
}
