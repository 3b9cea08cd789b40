package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/belay-cli/belay/internal/session"
)

// completeSessions offers the names of this workspace's sessions. It runs no git.
func (c *console) completeSessions() cobra.CompletionFunc {
	return c.completer(func(context.Context) ([]string, error) {
		w, err := session.Open(c.app.Home, c.app.Dir, nil)
		if err != nil {
			return nil, err
		}
		sessions, err := w.Sessions()
		names := make([]string, len(sessions))
		for i, s := range sessions {
			names[i] = s.Name
		}
		return names, err
	})
}
