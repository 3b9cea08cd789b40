package report

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/belay-cli/belay/internal/store"
)

// keptReports is how many pages an archive holds.
const keptReports = 100

// An Archive is a folder of past reports, with an index page.
type Archive struct{ Dir string }

// A Filed report is one page of an archive.
type Filed struct {
	File string `json:"file"`
	Summary
}

var catalogueFormat = store.Format[[]Filed]{Name: "reports", Version: 1}

// Index is the path of the page that lists the reports.
func (a Archive) Index() string { return filepath.Join(a.Dir, "index.html") }

// Add files a page about the workspace at root, and returns its path. The oldest
// pages make room.
func (a Archive) Add(ctx context.Context, root string, html []byte, summary Summary) (string, error) {
	lock, err := store.WaitLock(ctx, filepath.Join(a.Dir, "reports.lock"))
	if err != nil {
		return "", err
	}
	defer lock.Remove()
	catalogue := filepath.Join(a.Dir, "reports.json")
	filed, err := catalogueFormat.Read(catalogue)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrDamaged) {
		return "", err
	}

	name := summary.Time.UTC().Format("2006-01-02T150405.000Z") + ".html"
	path := filepath.Join(a.Dir, name)
	if err := store.ReplaceFile(path, html, 0o600); err != nil {
		return "", err
	}
	filed = slices.Insert(slices.DeleteFunc(filed, func(f Filed) bool { return f.File == name }), 0, Filed{name, summary})
	for ; len(filed) > keptReports; filed = filed[:len(filed)-1] {
		_ = os.Remove(filepath.Join(a.Dir, filepath.Base(filed[len(filed)-1].File)))
	}
	if err := catalogueFormat.Write(catalogue, filed); err != nil {
		return "", err
	}
	index, err := execute("index", indexPage{Name: filepath.Base(root), Root: root, Reports: filed})
	if err != nil {
		return "", err
	}
	return path, store.ReplaceFile(a.Index(), index, 0o600)
}

type indexPage struct {
	Name, Root string
	Reports    []Filed
}
