package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/text"
)

// Find returns the job that a person means by word: an id, a job's name, or a
// session's name for its latest run. Live jobs come before ended ones, and those
// near the caller, who is in the session or workspace near, before the rest.
func (r Registry) Find(word string, near SessionRef) (Record, error) {
	jobs, err := r.FindAll(word, near)
	if err != nil {
		return Record{}, err
	}
	if runs := where(jobs, func(rec Record) bool { return rec.Origin == FromRun || rec.Origin == FromTask }); len(runs) > 0 {
		jobs = runs
	}
	return jobs[len(jobs)-1], nil
}

// FindAll is Find, except that a session's name means all of its jobs.
func (r Registry) FindAll(word string, near SessionRef) ([]Record, error) {
	if rec, err := r.Get(word); err == nil {
		return []Record{rec}, nil
	}
	for _, list := range []func() ([]Record, error){r.Live, r.All} {
		jobs, err := list()
		if err != nil {
			return nil, err
		}
		if found, err := match(jobs, word, near); len(found) > 0 || err != nil {
			return found, err
		}
	}
	return nil, fault.Fail("no job or session with jobs is called %s", text.Quote(word)).To("list the jobs", "belay", "ps", "--all")
}

// match picks from jobs, which are in the order of their starts.
func match(jobs []Record, word string, near SessionRef) ([]Record, error) {
	named := where(jobs, func(rec Record) bool { return rec.Name == word })
	own := where(named, func(rec Record) bool { return rec.Session.ID == near.ID })
	if len(own) > 0 {
		named = own
	}
	if len(named) > 1 && !named[0].Live() {
		named = named[len(named)-1:]
	}
	inSession := where(jobs, func(rec Record) bool { return rec.Session.ID != "" && rec.Session.Name == word })
	if nearby := where(inSession, func(rec Record) bool { return rec.Session.Workspace == near.Workspace }); len(nearby) > 0 {
		inSession = nearby
	}
	oneSession := !slices.ContainsFunc(inSession, func(rec Record) bool { return rec.Session.Workspace != inSession[0].Session.Workspace })
	outside := where(named, func(rec Record) bool { return rec.Session.Name != word })
	switch {
	case len(named) == 1 && (len(inSession) == 0 || near.ID != "" && len(own) > 0):
		return named, nil
	case oneSession && len(outside) == 0:
		return inSession, nil
	}
	return nil, ambiguous(word, append(outside, inSession...))
}

func ambiguous(word string, jobs []Record) error {
	var b strings.Builder
	for _, rec := range jobs {
		fmt.Fprintf(&b, "\n  %s  %s, %s, in %s", rec.ID, text.Escape(rec.Name), rec.State, text.Escape(string(rec.Dir)))
	}
	return fault.Fail("%s could mean any of these jobs; give an id:%s", text.Quote(word), b.String())
}

func where(jobs []Record, holds func(Record) bool) []Record {
	return slices.DeleteFunc(slices.Clone(jobs), func(rec Record) bool { return !holds(rec) })
}
