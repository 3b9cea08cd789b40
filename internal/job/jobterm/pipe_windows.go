package jobterm

import (
	"errors"
	"fmt"
)

func openPipe(string) (*pipe, error) {
	return nil, fmt.Errorf("eval takes a script's output through a FIFO, which Windows lacks; use belay send: %w", errors.ErrUnsupported)
}
