//go:build linux || darwin

package proc

import (
	"errors"
	"syscall"
)

// sendEach returns ErrGone only if the process had ended before the first signal.
func sendEach(signals []syscall.Signal, send func(syscall.Signal) error) error {
	for i, sig := range signals {
		err := send(sig)
		switch gone := errors.Is(err, ErrGone) || errors.Is(err, syscall.ESRCH); {
		case gone && i == 0:
			return ErrGone
		case gone:
			return nil // an earlier signal has done it
		case err != nil:
			return err
		}
	}
	return nil
}
