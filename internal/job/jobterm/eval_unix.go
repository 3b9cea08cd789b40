//go:build unix

package jobterm

import (
	"errors"
	"os"
	"syscall"

	"github.com/belay-cli/belay/internal/proc"
)

func openPipe(path string) (*pipe, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	// Opened for both, a pipe does not wait for its other end.
	writer, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	reader, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	return &pipe{path: path, reader: reader, writer: writer}, nil
}

// signalAwake also reaches a process that is stopped. It may have ended.
func signalAwake(process proc.ID, sig syscall.Signal) { _ = process.Signal(sig, syscall.SIGCONT) }
