package queue

import (
	"fmt"

	"github.com/belay-cli/belay/internal/task"
)

// A budget limits what the whole queue spends, by any runner, from the moment
// that one runner starts.
type budget struct {
	limitUSD float64 // zero is no limit
	startUSD float64 // the queue's total at that moment
	spentUSD float64
	warned   int // the percentage last warned of
}

// observe takes the queue's total, and returns a warning the first time that it
// passes a half, 80% and 95% of the limit.
func (b *budget) observe(totalUSD float64) (warning string) {
	b.spentUSD = max(b.spentUSD, totalUSD-b.startUSD)
	if b.limitUSD == 0 || b.spent() {
		return ""
	}
	for _, percent := range []int{95, 80, 50} {
		if percent > b.warned && b.spentUSD >= b.limitUSD*float64(percent)/100 {
			b.warned = percent
			return fmt.Sprintf("%d%% of the budget is spent: %s of %s", percent, Dollars(b.spentUSD), Dollars(b.limitUSD))
		}
	}
	return ""
}

// spent allows for rounding: ten dimes are a dollar.
func (b *budget) spent() bool { return b.limitUSD > 0 && b.spentUSD >= b.limitUSD-1e-9 }

// left is zero when there is no limit.
func (b *budget) left() float64 { return max(0, b.limitUSD-b.spentUSD) }

func (b *budget) reason() string {
	return fmt.Sprintf("the queue's budget of %s is spent", Dollars(b.limitUSD))
}

// charge adds usage to a task and to the queue's total.
func (tx *transaction) charge(t *Task, used task.Usage) {
	t.Tokens = t.Tokens.Plus(used.Tokens)
	if used.CostUSD != nil {
		t.CostUSD = new(t.cost() + *used.CostUSD)
		tx.SpentUSD += *used.CostUSD
	}
}

// unreported is the part of a result's totals that t has not been charged: what
// was used just before a worker was killed.
func (t Task) unreported(r task.Result) task.Usage {
	used := task.Usage{Tokens: task.Tokens{
		Input: max(0, r.Tokens.Input-t.Tokens.Input), Output: max(0, r.Tokens.Output-t.Tokens.Output),
	}}
	if r.CostUSD != nil {
		used.CostUSD = new(max(0, *r.CostUSD-t.cost()))
	}
	return used
}

// Dollars is [task.Dollars] for an amount that is known.
func Dollars(usd float64) string { return task.Dollars(&usd) }
