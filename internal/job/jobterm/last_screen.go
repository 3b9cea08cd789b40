package jobterm

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/belay-cli/belay/internal/job/joblog"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/term"
)

type savedScreen struct {
	LogEnd int64    `json:"log_end"`
	Rows   []string `json:"rows"`
}

var lastScreen = store.Format[savedScreen]{Name: "screen", Version: 1}

func lastScreenPath(dir string) string { return filepath.Join(dir, "screen.json") }

// LastScreen returns what the terminal showed when its front ended, or was killed.
func LastScreen(dir string) ([]string, error) {
	const replayed = 256 << 10
	_, end, err := joblog.Extent(LogDir(dir))
	if err != nil {
		return nil, err
	}
	saved, err := lastScreen.Read(lastScreenPath(dir))
	if err == nil && saved.LogEnd == end {
		return saved.Rows, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrDamaged) {
		return nil, err
	}
	var splitter term.Splitter
	screen := term.NewScreen(term.Size{})
	_, err = joblog.Copy(writerFunc(func(p []byte) { screen.Write(splitter.Whole(p)) }), LogDir(dir), end-replayed)
	return screen.Text(), err
}
