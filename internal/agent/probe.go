package agent

import (
	"context"
	"os/exec"
	"time"
)

// probeTimeout allows for a Node.js program's start on a busy machine.
const probeTimeout = 30 * time.Second

// probe runs an agent's program for a quick answer, such as its version, and
// returns its standard output. A nil env means this process's.
func probe(ctx context.Context, argv []string, dir string, env []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	return cmd.Output()
}
