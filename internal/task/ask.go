package task

import (
	"context"
	"errors"

	"github.com/belay-cli/belay/internal/agent"
	"github.com/belay-cli/belay/internal/fault"
)

// A Reply is an agent's last message, and what it took.
type Reply struct {
	Text    string
	CostUSD *float64
	Tokens  Tokens
}

// Ask runs an agent once, with no journal, retry, commit or check. The
// permissions settle its questions at once. The usage in the reply is good even
// beside an error.
func Ask(ctx context.Context, worker Worker, request agent.Request, onEvent func(Event)) (Reply, error) {
	var reply Reply
	events := &emitter{receiver: onEvent}
	t := &turn{
		worker:      worker,
		request:     request,
		idleTimeout: NewSpec("").IdleTimeout,
		questions:   questions{emit: events.emit},
		observe: func(from agent.Event) {
			event := eventOf(from)
			if usage, used := event.(Usage); used {
				reply.Tokens, reply.CostUSD = reply.Tokens.Plus(usage.Tokens), AddCost(reply.CostUSD, usage.CostUSD)
				usage.TotalCostUSD = reply.CostUSD
				event = usage
			}
			if event != nil {
				events.emit(event)
			}
		},
	}
	if err := t.start(ctx); err != nil {
		return reply, err
	}
	ending := t.await(ctx)
	reply.Text = ending.Summary
	switch {
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case ending.Cause == "":
		return reply, nil
	case ending.Cause == CauseStopped:
		return reply, ErrStopped
	case ending.Cause == CauseGaveUp:
		return reply, fault.Refuse("%s is blocked: %s", worker.Name, ending.Detail)
	case ending.Cause == CauseLogin, ending.Cause == CauseCredit:
		return reply, fault.Refuse("%s", ending.Detail)
	default:
		return reply, errors.New(ending.Detail)
	}
}
