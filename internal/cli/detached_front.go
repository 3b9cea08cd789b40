package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/belay-cli/belay/internal/app"
	"github.com/belay-cli/belay/internal/job"
)

// These two commands are what belay runs itself as. They are no part of its interface.
func init() {
	register(job.FrontCommand, newFrontCommand)
	register(app.NotifyCommand, newNotifyCommand)
}

func newFrontCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:    job.FrontCommand,
		Hidden: true,
		Args:   takesNothing,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A machine may have hundreds of fronts, so each trades speed for size.
			runtime.GOMAXPROCS(1)
			debug.SetGCPercent(25)
			return c.app.ServeDetached(cmd.Context(), c.stdin, c.stdout)
		},
	}
}

func newNotifyCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:    app.NotifyCommand + " JOB DETAIL",
		Hidden: true,
		Args:   takes(2, 2, "a job and a detail"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.app.NotifyWaiting(cmd.Context(), args[0], args[1])
		},
	}
}
