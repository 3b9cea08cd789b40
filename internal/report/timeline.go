package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/belay-cli/belay/internal/task"
)

// A timeline shows when agents and checks ran. Positions are percentages of its width.
type timeline struct {
	Rows  []row
	Ticks []string // evenly spaced, from one end to the other
}

type row struct {
	*item
	Bars []bar
}

type bar struct {
	from, until time.Time
	Left, Width float64
	Class, Note string
}

func timelineOf(items []*item, now time.Time) timeline {
	var t timeline
	var first, last time.Time
	for _, it := range items {
		bars := barsOf(it, now)
		for _, b := range bars {
			if first.IsZero() || b.from.Before(first) {
				first = b.from
			}
			if b.until.After(last) {
				last = b.until
			}
		}
		if len(bars) > 0 {
			t.Rows = append(t.Rows, row{it, bars})
		}
	}
	slices.SortStableFunc(t.Rows, func(a, b row) int { return a.Bars[0].from.Compare(b.Bars[0].from) })
	whole := max(last.Sub(first), time.Second)
	percent := func(d time.Duration) float64 { return 100 * float64(max(d, 0)) / float64(whole) }
	for _, r := range t.Rows {
		for i, b := range r.Bars {
			r.Bars[i].Left, r.Bars[i].Width = percent(b.from.Sub(first)), percent(b.until.Sub(b.from))
		}
	}
	layout := "15:04:05"
	if whole > 20*time.Hour {
		layout = "2 Jan 15:04"
	} else if whole > 10*time.Minute {
		layout = "15:04"
	}
	for quarter := range time.Duration(5) {
		t.Ticks = append(t.Ticks, first.Add(whole/4*quarter).Local().Format(layout))
	}
	return t
}

func barsOf(it *item, now time.Time) []bar {
	var bars []bar
	for i, attempt := range it.Attempts {
		b := bar{from: attempt.From, until: attempt.Until, Class: "agent"}
		switch {
		case attempt.Ending == nil && it.Running && i == len(it.Attempts)-1:
			b.until = now
		case attempt.Ending == nil || attempt.Ending.Cause != "":
			b.Class = "stuck"
		}
		b.Note = fmt.Sprintf("attempt %d, %s: %s", attempt.Number, span(b.until.Sub(b.from)), it.Outcome(attempt))
		bars = append(bars, b)
		for _, check := range attempt.Checks {
			took := time.Duration(check.DurationMS) * time.Millisecond
			b := bar{from: check.Until.Add(-took), until: check.Until, Class: "bad", Note: check.Command + ", " + span(took)}
			if check.Passed {
				b.Class = "good"
			}
			bars = append(bars, b)
		}
	}
	return bars
}

// Outcome says in a few words how one of its attempts ended.
func (it *item) Outcome(attempt task.AttemptRecord) string {
	if attempt.Ending == nil && it.Running && attempt.Number == len(it.Attempts) {
		return "running"
	}
	return attempt.Outcome()
}
