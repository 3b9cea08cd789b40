//go:build unix

package disk

import (
	"path/filepath"
	"syscall"
)

func onAnotherDevice(dir string) bool {
	var own, parent syscall.Stat_t
	return syscall.Lstat(dir, &own) == nil && syscall.Stat(filepath.Dir(dir), &parent) == nil && own.Dev != parent.Dev
}
