package session

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/belay-cli/belay/internal/disk"
)

// makeFolderIn makes the folder rel under top, and refuses to go through a link.
func makeFolderIn(top, rel string) error {
	dir := top
	for part := range strings.SplitSeq(filepath.Clean(rel), string(filepath.Separator)) {
		dir = filepath.Join(dir, part)
		if err := os.Mkdir(dir, 0o777); err != nil && !disk.IsDir(dir) {
			return err
		}
	}
	return nil
}

// copyInto copies the file or link at rel from one folder to another, with its
// mode. Anything else, or nothing, at rel is skipped.
func copyInto(from, to, rel string) error {
	source, target := filepath.Join(from, rel), filepath.Join(to, rel)
	info, err := os.Lstat(source)
	if isAbsent(err) || err == nil && !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	if err == nil {
		err = makeFolderIn(to, filepath.Dir(rel))
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		return copyFile(source, target, info.Mode().Perm())
	}
	link, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(link, target)
}

// copyFile shares blocks where the file system can. On Linux io.Copy does that
// by itself, through copy_file_range.
func copyFile(source, target string, mode fs.FileMode) error {
	if cloneFile(source, target) {
		return nil
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	return writeNew(target, in, mode)
}

func writeNew(file string, content io.Reader, mode fs.FileMode) error {
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}
