package store

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// lockedByte lies past the pid, since Windows bars reads of a locked range.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{Offset: 1 << 30} }

func lockFile(file *os.File, mode lockMode) error {
	flags := [...]uint32{
		tryExclusive:  windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY,
		tryShared:     windows.LOCKFILE_FAIL_IMMEDIATELY,
		waitExclusive: windows.LOCKFILE_EXCLUSIVE_LOCK,
		waitShared:    0,
	}[mode]
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

func unlockFile(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// removeLock unlocks first: Windows deletes no file that is open, so the file
// stays exactly when someone else already has it.
func removeLock(l *Lock) {
	path := l.file.Name()
	l.Unlock()
	_ = os.Remove(path)
}

func openToRead(path string) (*os.File, error) { return openFile(path, os.O_RDONLY) }

// openFile waits out the moment in which a file is being replaced, deleted or scanned
// for viruses. Windows reports one that is half deleted as forbidden.
func openFile(path string, flag int) (*os.File, error) {
	const patience = 2 * time.Second
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		file, err := os.OpenFile(path, flag, 0o600)
		busy := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if !busy || time.Since(began) > patience {
			return file, err
		}
		time.Sleep(pause)
	}
}
