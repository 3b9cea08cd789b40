package jobterm

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/belay-cli/belay/internal/proc"
)

func openPipe(string) (*pipe, error) {
	return nil, fmt.Errorf("eval takes a script's output through a FIFO, which Windows lacks; use belay send: %w", errors.ErrUnsupported)
}

func signalAwake(process proc.ID, sig syscall.Signal) { _ = process.Signal(sig) }
