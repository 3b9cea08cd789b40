package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-cli/belay/internal/app"
	"github.com/belay-cli/belay/internal/job"
)

func init() { register("run", newRunCommand) }

func newRunCommand(c *console) *cobra.Command {
	var opts app.RunOptions
	var grace time.Duration
	cmd := &cobra.Command{
		Use:     "run [-s NAME | --here] [flags] COMMAND...",
		Short:   "Run an agent in its own worktree, and leave nothing running",
		Example: "belay run claude\nbelay run --here --timeout 10m npm test",
		Args:    takes(1, -1, "a command, such as claude"),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Command = args
			if cmd.Flags().Changed("grace") {
				opts.Grace = &grace
			}
			return c.run(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&opts.Here, "here", false, "run in place, and make no session")
	durationFlag(cmd, &grace, "grace", "time to clean up before SIGKILL (5s unless configured)")
	durationFlag(cmd, &opts.Timeout, "timeout", "stop the job after this long, with status 124")
	flags.IntVar(&opts.Owner, "owner", 0, "stop the job when the process `PID` ends")
	sizeFlag(cmd, &opts.Limits.Memory, "memory", "cap the job's memory")
	flags.IntVar(&opts.Limits.Processes, "max-processes", 0, "cap the job's processes and threads at `N`")
	flags.BoolVar(&opts.Isolate, "isolate", false, "add a PID namespace, which the kernel ends even if belay is killed")
	return passesStatus(cmd)
}

// run runs a foreground job, says what became of it, and ends as the command did.
func (c *console) run(ctx context.Context, opts app.RunOptions) error {
	// A closed stderr must not cut the clean-up short, nor change the status.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	opts.Starting = func() { c.signals.release() }
	exit, err := c.app.Run(ctx, opts)
	if err != nil {
		return err
	}
	c.sayExit(exit)
	return exitWith(exit.Status())
}

// sayExit says what the command's own output and status do not.
func (c *console) sayExit(exit job.Exit) {
	if cleanup := exit.Cleanup(); len(exit.Unkillable) > 0 {
		c.Warn(cleanup)
		c.suggest("try again", "belay", "reap")
	} else if cleanup != "" {
		c.Say(cleanup)
	}
}
