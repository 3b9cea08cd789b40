package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func TestAFileThatIsBrieflyUnsharedIsWaitedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for name, use := range map[string]func() error{
		"replace": func() error { return ReplaceFile(path, []byte("new"), 0o600) },
		"read":    func() error { _, err := readLimited(path); return err },
		"lock":    func() error { lock, err := TryLock(path); lock.Unlock(); return err },
	} {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		scanner, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(50*time.Millisecond, func() { _ = windows.CloseHandle(scanner) })
		if err := use(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
