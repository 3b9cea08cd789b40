package session

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-cli/belay/internal/disk"
	"github.com/belay-cli/belay/internal/git"
	"github.com/belay-cli/belay/internal/store"
)

// A manifest lists what slimming deletes from a removed session, and is written
// before anything is. Each file holds exactly the bytes of a pinned blob, so that
// bringing it back depends on no filter and no setting.
type manifest struct {
	Files   []slimmedFile   `json:"files"`
	Folders []slimmedFolder `json:"folders"` // outer ones first
}

type slimmedFile struct {
	Path     store.Raw   `json:"p"` // relative to the session
	Checkout store.Raw   `json:"c"` // the Rel of the checkout whose repository has the blob
	Blob     string      `json:"b"`
	Mode     fs.FileMode `json:"m"`
	Size     int64       `json:"s"`
	Modified int64       `json:"t"` // in Unix nanoseconds
}

type slimmedFolder struct {
	Path store.Raw   `json:"p"`
	Mode fs.FileMode `json:"m"`
}

var manifests = store.Format[manifest]{Name: "slimmed-files", Version: 1}

func (s *Session) manifestFile() string {
	return filepath.Join(s.Workspace.StateDir, trashDir, s.ID+".slim")
}

// slim gives a removed session's disk space back.
func (l *Locked) slim(ctx context.Context) error {
	m, err := manifests.Read(l.manifestFile())
	if errors.Is(err, fs.ErrNotExist) {
		if m, err = l.survey(ctx); err == nil {
			err = manifests.Write(l.manifestFile(), m)
		}
	}
	if err != nil {
		return err
	}
	for _, f := range m.Files {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		file := filepath.Join(l.trashFolder(), string(f.Path))
		if info, err := os.Lstat(file); err == nil && f.describes(info) {
			_ = os.Remove(file) // in a read-only folder it just stays
		}
	}
	for _, folder := range slices.Backward(m.Folders) {
		if dir := filepath.Join(l.trashFolder(), string(folder.Path)); disk.IsDir(dir) {
			_ = os.Remove(dir) // only if it is empty
		}
	}
	return nil
}

func (f slimmedFile) describes(info fs.FileInfo) bool {
	return info.Mode() == f.Mode && info.Size() == f.Size && info.ModTime().UnixNano() == f.Modified
}

// survey deletes the regenerable folders, while the .gitignore files are still
// there to judge them, and lists the files that git can give back.
func (l *Locked) survey(ctx context.Context) (manifest, error) {
	var m manifest
	for _, p := range l.parts() {
		if p.Saved == nil || !p.trashed.HasEntry() || !disk.IsDir(p.trashed.Path) || disk.IsDir(filepath.Join(p.trashed.Path, ".git")) ||
			disk.Canonical(p.trashed.Path) != p.trashed.Path {
			continue
		}
		if p.Saved.Incomplete && p.Saved.Tip != "" {
			if err := p.trashed.EnsureIndex(ctx, p.Saved.Tip); err != nil {
				return m, err
			}
		}
		index, err := p.trashed.ReadIndex(ctx)
		if err != nil {
			continue // with a damaged index nothing is known to be safe to delete
		}
		// This comes first because it needs no room on the disk.
		if err := l.Workspace.deleteRegenerable(ctx, p.trashed, index); err != nil {
			return m, err
		}
		// This catches what someone staged or committed between the first pin and the move.
		if err := l.pin(ctx, p, p.trashed); err != nil {
			return m, err
		}
		if err := m.add(ctx, p, index); err != nil {
			return m, err
		}
	}
	return m, nil
}

// add walks a checkout rather than its index, so as never to go through a link.
func (m *manifest) add(ctx context.Context, p part, index git.Index) error {
	staged := make(map[string]git.IndexEntry, len(index.Entries))
	holdsStaged := map[string]bool{".": true}
	for _, entry := range index.Entries {
		if entry.Stage == 0 {
			staged[entry.Path] = entry
		}
		for dir := path.Dir(entry.Path); !holdsStaged[dir]; dir = path.Dir(dir) {
			holdsStaged[dir] = true
		}
	}
	var files []slimmedFile
	var blobs []string
	err := walk(p.trashed.Path, func(rel string, found fs.DirEntry) error {
		file, inSession := filepath.Join(p.trashed.Path, rel), store.Raw(filepath.Join(string(p.Rel), rel))
		info, err := found.Info()
		switch entry, isStaged := staged[rel]; {
		case err != nil:
		case found.IsDir() && (!holdsStaged[rel] || exists(filepath.Join(file, ".git"))):
			return fs.SkipDir
		case found.IsDir():
			m.Folders = append(m.Folders, slimmedFolder{Path: inSession, Mode: info.Mode()})
		case isStaged && info.Mode()&^(fs.ModePerm|fs.ModeSymlink) == 0 && entry.Matches(file, info):
			blobs = append(blobs, entry.ID)
			files = append(files, slimmedFile{inSession, p.Rel, entry.ID, info.Mode(), info.Size(), info.ModTime().UnixNano()})
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	present, err := p.Repo().HasBlobs(ctx, blobs)
	m.Files = append(m.Files, slices.DeleteFunc(files, func(f slimmedFile) bool { return !present[f.Blob] })...)
	return err
}

// walk visits what is below top, by its path with slashes. It follows no link,
// enters no mount, and steps over what it cannot read.
func walk(top string, visit func(rel string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == top {
			return nil // what cannot be read is kept
		}
		if entry.IsDir() && disk.IsMount(file) {
			return fs.SkipDir
		}
		return visit(filepath.ToSlash(file[len(top)+1:]), entry)
	})
}

// unslim writes back, in the trash, every file that slimming deleted.
func (l *Locked) unslim(ctx context.Context) error {
	m, err := manifests.Read(l.manifestFile())
	if errors.Is(err, fs.ErrNotExist) || !exists(l.trashFolder()) {
		return l.forgetSlimming()
	}
	if err != nil {
		return err
	}
	for _, folder := range m.Folders {
		if dir := filepath.Join(l.trashFolder(), string(folder.Path)); !exists(dir) {
			if err := os.Mkdir(dir, 0o700); err != nil {
				return err
			}
			if err := os.Chmod(dir, folder.Mode); err != nil {
				return err
			}
		}
	}
	for _, p := range l.parts() {
		if err := l.writeBack(ctx, p, m.Files); err != nil {
			return err
		}
	}
	return l.forgetSlimming()
}

func (l *Locked) forgetSlimming() error {
	l.Trash.Slimmed = false
	if err := l.saveTrashed(); err != nil {
		return err
	}
	return removeIfThere(l.manifestFile())
}

func (l *Locked) writeBack(ctx context.Context, p part, all []slimmedFile) error {
	var files []slimmedFile
	var blobs []string
	for _, f := range all {
		if f.Checkout == p.Rel && !exists(filepath.Join(l.trashFolder(), string(f.Path))) {
			files, blobs = append(files, f), append(blobs, f.Blob)
		}
	}
	// Each file arrives by rename, so that one that is there is whole.
	temp := l.trashFolder() + ".tmp"
	if err := removeIfThere(temp); err != nil {
		return err
	}
	defer os.Remove(temp)
	return p.Repo().ReadBlobs(ctx, blobs, func(i int, content io.Reader) error {
		f, file := files[i], filepath.Join(l.trashFolder(), string(files[i].Path))
		if f.Mode&fs.ModeSymlink != 0 {
			target, err := io.ReadAll(content)
			if err != nil {
				return err
			}
			return os.Symlink(string(target), file)
		}
		if err := writeNew(temp, content, f.Mode); err != nil {
			return err
		}
		if err := os.Chtimes(temp, time.Time{}, time.Unix(0, f.Modified)); err != nil {
			return err
		}
		return os.Rename(temp, file)
	})
}
