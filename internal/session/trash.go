package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-cli/belay/internal/disk"
	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/text"
)

// Trash reads the records of the removed sessions, newest first.
func (w *Workspace) Trash() ([]*Session, error) {
	all, err := w.readAll(trashDir)
	slices.SortFunc(all, func(a, b *Session) int { return b.Trash.At.Compare(a.Trash.At) })
	return all, err
}

// FindTrashed returns the newest removed session with a name, or else the one with that id.
func (w *Workspace) FindTrashed(word string) (*Session, error) {
	all, err := w.Trash()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s *Session) bool { return s.Trash.Purging })
	for _, matches := range []func(*Session) bool{
		// A creation that failed must not hide the work that had the name before.
		func(s *Session) bool { return s.Name == word && !s.Trash.Disposable },
		func(s *Session) bool { return s.Name == word },
		func(s *Session) bool { return s.ID == word },
	} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return all[i], nil
		}
	}
	return nil, fault.Fail("%w named %s is in the trash of %s", ErrNotFound, text.Quote(word), w.Root).
		To("see what is", "belay", "trash", "ls")
}

// Expires returns when a removed session is deleted for good.
func (s *Session) Expires() time.Time { return s.Trash.At.Add(s.Workspace.Config.TrashTTL) }

// TrashSize returns the bytes in a removed session's files.
func (s *Session) TrashSize() int64 {
	var size int64
	roots := []string{s.trashFolder()}
	for _, p := range s.parts() {
		roots = append(roots, p.trashed.GitDir)
	}
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					size += info.Size()
				}
			}
			return nil
		})
	}
	return size
}

// lockTrashed waits for whoever is slimming the session, and reads it afresh.
func (s *Session) lockTrashed(ctx context.Context) (*Locked, error) {
	lock, err := store.WaitLock(ctx, s.lockFile())
	if err != nil {
		return nil, err
	}
	fresh, err := s.Workspace.read(trashDir, s.ID)
	if errors.Is(err, ErrNotFound) {
		lock.Remove()
		return nil, fault.Fail("%w named %s is in the trash any more", ErrNotFound, s.Name)
	}
	if err != nil {
		lock.Unlock()
		return nil, err
	}
	return &Locked{Session: fresh, lock: lock}, nil
}

func (l *Locked) saveTrashed() error { return l.write(trashDir) }

// Purge deletes a removed session for good.
func (s *Session) Purge(ctx context.Context) error {
	return s.inTrash(ctx, func(l *Locked) error { return l.purge(ctx) })
}

// inTrash calls change with the removed session locked, unless it has left the trash.
func (s *Session) inTrash(ctx context.Context, change func(*Locked) error) error {
	l, err := s.lockTrashed(ctx)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	defer l.Unlock()
	return change(l)
}

func (l *Locked) purge(ctx context.Context) error {
	l.Trash.Purging = true
	_ = l.saveTrashed() // a full disk is the very time to go on
	err := disk.RemoveTree(l.trashFolder())
	for _, p := range l.parts() {
		err = errors.Join(err, disk.RemoveTree(p.trashed.GitDir))
	}
	if err = errors.Join(err, l.unpin(ctx), removeIfThere(l.manifestFile())); err != nil {
		return err
	}
	l.tidyTrash()
	err = removeIfThere(l.Workspace.recordFile(trashDir, l.ID))
	l.lock.Remove()
	return err
}

// tidyTrash removes the trash's folders once they are empty.
func (l *Locked) tidyTrash() {
	l.unindex(l.trashFolder())
	dir := filepath.Dir(l.trashFolder())
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].Name() == ".gitignore" {
		_ = os.Remove(filepath.Join(dir, ".gitignore"))
	}
	_ = os.Remove(dir)
	for _, p := range l.parts() {
		removeEmptyParents(p.trashed.GitDir, string(p.CommonDir))
	}
}

// NeedsSweep reports whether [Session.Sweep] has anything to do for a removed session.
func (s *Session) NeedsSweep() bool {
	return !s.Trash.Slimmed || s.Expired()
}

// Expired reports whether a removed session is due to be deleted for good.
func (s *Session) Expired() bool { return s.Trash.Purging || time.Now().After(s.Expires()) }

// Sweep slims a removed session, or deletes it once it has expired. It leaves
// one alone while someone works in its folder. It is safe to kill.
func (s *Session) Sweep(ctx context.Context, o Occupants) error {
	return s.inTrash(ctx, func(l *Locked) error {
		works := func(p Process) bool { return !slices.Contains(l.Trash.Callers, p.Pid) }
		switch {
		case !l.NeedsSweep() || slices.ContainsFunc(o.processesIn(l.trashFolder()), works):
			return nil
		case l.Expired():
			return l.purge(ctx)
		}
		if err := l.slim(ctx); err != nil {
			return err
		}
		if l.Trash.Disposable && l.holdsNothing(ctx) {
			return l.purge(ctx)
		}
		l.Trash.Slimmed = true
		return l.saveTrashed()
	})
}

// holdsNothing reports whether a slimmed session is just a checkout of the commit that it started at.
func (l *Locked) holdsNothing(ctx context.Context) bool {
	for _, p := range l.parts() {
		if p.Saved == nil || p.Saved.Tip != "" && p.Saved.Tip != p.Start || exists(p.trashed.GitDir) && !p.trashed.IsUntouched(ctx, p.Start) {
			return false
		}
	}
	errFile := errors.New("a file is left")
	err := filepath.WalkDir(l.trashFolder(), func(file string, entry fs.DirEntry, err error) error {
		isLink := func(p part) bool { return file == filepath.Join(p.trashed.Path, ".git") }
		if err == nil && !entry.IsDir() && !slices.ContainsFunc(l.parts(), isLink) {
			return errFile
		}
		return err
	})
	return err == nil || !exists(l.trashFolder())
}
