package git

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long git has to remove its lock files after SIGTERM.
const grace = 5 * time.Second

// execute runs git and returns its status. An error means that it did not run.
func (c *Cmd) execute(ctx context.Context, stderr io.Writer) (int, error) {
	cmd := exec.CommandContext(ctx, "git", c.argv()...)
	cmd.Dir, cmd.Env = c.dir, c.environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, c.stdout, stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = grace
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
