package session

import (
	"path/filepath"
	"sync"

	"github.com/belay-cli/belay/internal/store"
)

var countFormat = store.Format[map[string]int]{Name: "unmerged-counts", Version: 1}

// A countCache remembers counts of unmerged commits by the commit ids that
// decide them, so no entry is ever stale.
type countCache struct {
	file   string
	stored func() map[string]int

	mu    sync.Mutex
	used  map[string]int
	dirty bool
}

func (w *Workspace) openCountCache() *countCache {
	file := filepath.Join(w.StateDir, "unmerged.json")
	return &countCache{file: file, used: map[string]int{}, stored: sync.OnceValue(func() map[string]int {
		counts, _ := countFormat.Read(file)
		return counts
	})}
}

func (c *countCache) get(question string, compute func() (int, error)) (int, error) {
	key := digest(question)
	count, known := c.stored()[key]
	if !known {
		var err error
		if count, err = compute(); err != nil {
			return 0, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used[key], c.dirty = count, c.dirty || !known
	return count, nil
}

// save keeps what was just used, and older entries as far as there is room.
func (c *countCache) save() {
	const room = 1000
	if !c.dirty {
		return
	}
	for key, count := range c.stored() {
		if len(c.used) < room {
			c.used[key] = count
		}
	}
	_ = countFormat.WriteVolatile(c.file, c.used)
}
