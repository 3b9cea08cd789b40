package session

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/belay-cli/belay/internal/disk"
)

// exists counts a path that cannot be examined as there, so that doubt keeps things.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !isAbsent(err)
}

// occupied reports whether path is anything but an empty folder.
func occupied(path string) bool {
	if !disk.IsDir(path) {
		return exists(path)
	}
	entries, err := os.ReadDir(path)
	return err != nil || len(entries) > 0
}

// inParent calls create once path's folder exists. Another belay may remove
// that folder at any moment while it is empty, hence the retries.
func inParent(path string, create func() error) (err error) {
	for range 10 {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = create()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// move renames from to to, unless that has been done or there is nothing to move.
func move(from, to string) error {
	if occupied(to) || !exists(from) {
		return nil
	}
	_ = os.Remove(to)
	return inParent(to, func() error { return robustio.Rename(from, to) })
}

// removeEmptyParents tidies the folders between path and top.
func removeEmptyParents(path, top string) {
	for dir := filepath.Dir(path); dir != top && disk.Within(top, dir) && disk.IsDir(dir); dir = filepath.Dir(dir) {
		if os.Remove(dir) != nil {
			return
		}
	}
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !isAbsent(err) {
		return err
	}
	return nil
}
