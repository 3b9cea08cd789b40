package merge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/belay-cli/belay/internal/store"
)

// A receipt says that the commit New carries the work of Head, which history does
// not show after a squash or a rebase. It is written before any branch moves, and
// counts only while a target contains New.
type receipt struct {
	CommonDir store.Raw `json:"common_dir"`
	Head      string    `json:"head"`
	New       string    `json:"new"`
}

const maxReceipts = 500

var receiptFormat = store.Format[[]receipt]{Name: "merge-receipts", Version: 1}

func (s Site) receiptPath(key string) string { return filepath.Join(s.Dir, "receipts", key+".json") }

func (s Site) receipts(key string) ([]receipt, error) {
	if key == "" {
		return nil, nil
	}
	receipts, err := receiptFormat.Read(s.receiptPath(key))
	if errors.Is(err, store.ErrDamaged) {
		s.Say(fmt.Sprintf("ignoring %v", err))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return receipts, err
	}
	return nil, nil
}

func (s Site) addReceipts(key string, moves []move) error {
	receipts, err := s.receipts(key)
	if err != nil || key == "" {
		return err
	}
	for _, m := range moves {
		receipts = append(receipts, receipt{CommonDir: m.CommonDir, Head: m.Head, New: m.New})
	}
	return receiptFormat.Write(s.receiptPath(key), receipts[max(0, len(receipts)-maxReceipts):])
}

// Forget drops what is known of a source that no longer exists.
func (s Site) Forget(key string) { _ = os.Remove(s.receiptPath(key)) }

// withLanded returns d.onto with the latest of d's commits that have landed as
// part of its history. Merging into that applies only what came after them.
func (d *draft) withLanded(ctx context.Context, receipts []receipt) (string, error) {
	for _, r := range slices.Backward(receipts) {
		if string(r.CommonDir) != d.Repo.CommonDir {
			continue
		}
		landed, err := contains(ctx, d.Repo, d.onto, r.New)
		if err == nil && landed {
			landed, err = contains(ctx, d.Repo, d.Head, r.Head)
		}
		switch {
		case err != nil:
			return "", err
		case landed && r.Head == d.onto:
			return d.onto, nil
		case landed:
			return d.Repo.Join(ctx, d.onto, r.Head)
		}
	}
	return d.onto, nil
}
