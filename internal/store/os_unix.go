//go:build unix

package store

import (
	"errors"
	"os"
	"syscall"
)

func lockFile(file *os.File, mode lockMode) error {
	how := [...]int{
		tryExclusive:  syscall.LOCK_EX | syscall.LOCK_NB,
		tryShared:     syscall.LOCK_SH | syscall.LOCK_NB,
		waitExclusive: syscall.LOCK_EX,
		waitShared:    syscall.LOCK_SH,
	}[mode]
	for {
		err := syscall.Flock(int(file.Fd()), how)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return ErrLocked
		} else if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func unlockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// removeLock unlinks first, so that the next holder sees that the file is gone.
func removeLock(l *Lock) {
	_ = os.Remove(l.file.Name())
	l.Unlock()
}

func openToRead(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func openFile(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0o600) }
