package app

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/text"
	"github.com/belay-cli/belay/keeper"
)

// A Verdict is how a check of doctor's came out.
type Verdict string

// The verdicts. Only a Problem makes doctor fail.
const (
	Fine    Verdict = "ok"
	Note    Verdict = "note" // worth knowing, and nothing to mend
	Problem Verdict = "problem"
	Fixed   Verdict = "fixed"
)

// A Finding is one line of doctor's answer.
type Finding struct {
	Area    string       `json:"area"`
	Name    string       `json:"name"`
	Verdict Verdict      `json:"status"`
	Detail  string       `json:"detail"`
	Hints   []fault.Hint `json:"hints"`
}

// To adds a command to paste, as fault.Error.To does.
func (f Finding) To(purpose string, command ...string) Finding {
	f.Hints = append(f.Hints, fault.Hint{Purpose: purpose, Command: text.Quote(command...)})
	return f
}

// A checkup examines one area, and with fix mends what is safe to.
type checkup func(a *App, ctx context.Context, fix bool) []Finding

// Doctor examines the machine and belay's state.
func (a *App) Doctor(ctx context.Context, fix bool) []Finding {
	defer a.Waiting("examining the machine, the agents and belay's state")()
	var findings []Finding
	for _, check := range []checkup{
		(*App).checkContainment, (*App).checkSetup, (*App).checkJobs, (*App).checkAgents, (*App).checkSessions, (*App).checkMerges,
	} {
		for _, finding := range check(a, ctx, fix) {
			finding.Hints = append([]fault.Hint{}, finding.Hints...)
			findings = append(findings, finding)
		}
	}
	return findings
}

func (a *App) checkContainment(context.Context, bool) (findings []Finding) {
	for _, support := range keeper.Probe() {
		verdict := Fine
		switch {
		case !support.Available && support.Required:
			verdict = Problem
		case !support.Available:
			verdict = Note
		}
		findings = append(findings, Finding{Area: "containment", Name: support.Name, Verdict: verdict, Detail: support.Detail})
	}
	return findings
}

func (a *App) checkJobs(ctx context.Context, fix bool) []Finding {
	findings := []Finding{a.checkHome(fix)}
	add := func(name string, verdict Verdict, detail string) *Finding {
		findings = append(findings, Finding{Area: "jobs", Name: name, Verdict: verdict, Detail: detail})
		return &findings[len(findings)-1]
	}
	var unreadable []string
	jobs := job.Registry{Home: a.Home, Warn: func(message string) { unreadable = append(unreadable, message) }}
	if fix {
		reaped, err := a.Reap(ctx, false)
		if err != nil {
			add("orphans", Problem, err.Error())
		}
		for _, rec := range reaped {
			add("orphans", Fixed, ReapedMessage(rec))
		}
	}
	all, err := jobs.All()
	if err != nil {
		add("records", Problem, err.Error())
	}
	live, orphaned := 0, 0
	for _, rec := range all {
		if rec.State == job.Orphaned {
			orphaned++
			f := add("orphans", Problem, fmt.Sprintf("%s has lost its belay and has %s left",
				rec.Title(), text.Plural(len(rec.Trace.Processes()), "process")))
			*f = f.To("end them", "belay", "reap")
		} else if rec.Live() {
			live++
		}
	}
	if orphaned == 0 {
		add("orphans", Fine, "none, beside "+text.Plural(live, "live job"))
	}
	if len(unreadable) > 0 {
		add("records", Note, strings.Join(unreadable, "\n"))
	}
	return findings
}

func (a *App) checkHome(fix bool) Finding {
	dir := string(a.Home)
	finding := Finding{Area: "jobs", Name: "state", Verdict: Fine, Detail: dir}
	switch private, err := a.Home.IsPrivate(); {
	case os.IsNotExist(err):
		finding.Detail += " (made on first use)"
	case err != nil:
		finding.Verdict, finding.Detail = Problem, err.Error()
	case !private && fix && os.Chmod(dir, store.FolderMode) == nil:
		finding.Verdict, finding.Detail = Fixed, dir+" is private again"
	case !private:
		finding.Verdict, finding.Detail = Note, "other users can look into "+dir
		finding = finding.To("make it private", "chmod", "700", dir)
	}
	return finding
}

func (a *App) checkSessions(ctx context.Context, fix bool) (findings []Finding) {
	const area = "sessions"
	problems, err := a.CheckSessions(ctx, fix)
	if err != nil {
		findings = append(findings, Finding{Area: area, Name: "records", Verdict: Problem, Detail: err.Error()})
	}
	for _, p := range problems {
		finding := Finding{Area: area, Name: p.Session, Verdict: Problem, Detail: p.Problem + " (in " + p.Workspace + ")", Hints: p.Hints}
		if p.Fixed {
			finding.Verdict = Fixed
		}
		findings = append(findings, finding)
	}
	if len(findings) == 0 {
		findings = append(findings, Finding{Area: area, Name: "operations", Verdict: Fine, Detail: "none is half done"})
	}
	return findings
}
