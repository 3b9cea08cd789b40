package app

import (
	"slices"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/text"
)

// History returns the journal, oldest first: all of it, or the entries of the session
// or the job called name. A session's include those from under its other names.
func (a *App) History(name string) ([]job.Entry, error) {
	entries := a.Jobs().History()
	if name == "" {
		return entries, nil
	}
	sessions := map[string]bool{}
	if id, ok := a.sessionID(name); ok {
		sessions[id] = true
	} else {
		for _, e := range entries {
			if e.Session.Name == name {
				sessions[e.Session.ID] = true
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(e job.Entry) bool {
		return !sessions[e.Session.ID] && e.Job != name && (len(sessions) > 0 || e.Name != name)
	})
	if len(entries) == 0 && len(sessions) == 0 {
		return nil, fault.Fail("the journal has no session or job called %s", text.Quote(name)).To("see all of it", "belay", "history", "--all")
	}
	return entries, nil
}

// CurrentSessionName returns that of the session that the person is in, or "".
func (a *App) CurrentSessionName() string {
	if w, err := a.Workspace(); err == nil && w.Current != nil {
		return w.Current.Name
	}
	return ""
}

func (a *App) sessionID(name string) (string, bool) {
	s, err := a.FindSession(name)
	if err != nil {
		return "", false
	}
	return s.ID, true
}
