package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/git"
	"github.com/belay-cli/belay/internal/store"
)

// trashName is the folder, beside a session's own, that removed sessions go in.
const trashName = ".belay-trash"

// Removal is what a caller knows about a session that it removes.
type Removal struct {
	// Disposable means that no one asked to keep the session. It leaves the trash as
	// soon as slimming proves that it holds nothing.
	Disposable bool `json:"disposable,omitempty"`
	// Reasons are those that were overridden.
	Reasons []Reason `json:"reasons,omitempty"`
	// Callers are the processes that may be in its folder without working there: the caller's shell.
	Callers []int `json:"callers,omitempty"`
}

// Trashed is the part of a record that says how the session was removed.
type Trashed struct {
	Removal
	At      time.Time  `json:"at"`
	Guests  []Checkout `json:"guests,omitempty"`
	Slimmed bool       `json:"slimmed,omitempty"`
	Purging bool       `json:"purging,omitempty"` // it is being deleted for good
}

// Saved is what is kept of a checkout in the trash.
type Saved struct {
	HasEntry bool             `json:"has_entry,omitempty"`
	Tip      string           `json:"tip,omitempty"` // the branch's commit
	Branch   git.BranchBackup `json:"branch"`
	// Incomplete means that the folder was deleted by hand, or never fully checked
	// out. It comes back with the files that git knows.
	Incomplete bool `json:"incomplete,omitempty"`
	// Visiting is the branch that HEAD was on, if that was another one.
	Visiting    string `json:"visiting,omitempty"`
	VisitingTip string `json:"visiting_tip,omitempty"`
	// Shifted is where its submodules take its folder to be, if the repository has moved since.
	Shifted store.Raw `json:"shifted,omitempty"`
}

func (s *Session) trashFolder() string { return filepath.Join(string(s.Parent), trashName, s.ID) }

// A part is a checkout or a guest of a removed session.
type part struct {
	*Checkout
	trashed git.Worktree // where its folder and entry are in the trash
	pin     string
}

func (s *Session) partName(i int) string { return s.ID + "-" + strconv.Itoa(i) }

func (s *Session) parts() []part {
	var parts []part
	for _, list := range [][]Checkout{s.Repos, s.Trash.Guests} {
		for i := range list {
			name := s.partName(len(parts))
			p := part{Checkout: &list[i], trashed: list[i].in(s.trashFolder()), pin: "refs/belay/trash/" + name}
			p.trashed.GitDir = p.trashed.Repo.RetiredEntry(name)
			parts = append(parts, p)
		}
	}
	// A repository that is gone has nothing left to save.
	return slices.DeleteFunc(parts, func(p part) bool { return p.lost() })
}

// Remove moves the session to the trash, whatever it holds; whether it should is
// for the caller to ask. No job may be running in it. After an error the session
// is either as it was, or on record as being removed.
func (l *Locked) Remove(ctx context.Context, removal Removal) error {
	before := l.Record
	l.Repos = slices.Clone(l.Repos)
	guests, err := l.guests(l.Path())
	l.Trash = &Trashed{Removal: removal, At: time.Now(), Guests: guests}
	for _, p := range l.parts() {
		if err == nil {
			err = l.preserve(ctx, p)
		}
	}
	if err == nil {
		l.Intent = &Intent{Op: OpRemove}
		if err = l.save(); err == nil {
			err = l.moveToTrash()
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		l.unpin(ctx) //nolint:errcheck // a pin that is left does no harm
		recorded := l.Intent != before.Intent
		if l.Record = before; recorded {
			err = errors.Join(err, l.save())
		}
		return err
	}
	if err := l.finishRemoval(ctx); err != nil {
		return fault.Fail("its work is safe in the trash, but %w", err).To("finish removing it", "belay", "doctor", "--fix")
	}
	return nil
}

// preserve pins a part's objects, and notes what a restore will need.
func (l *Locked) preserve(ctx context.Context, p part) error {
	tree := l.Worktree(*p.Checkout)
	if !tree.HasEntry() {
		tree.GitDir = tree.Repo.EntryFor(tree.Path)
	}
	p.Entry, p.Saved = store.Raw(tree.GitDir), &Saved{HasEntry: tree.GitDir != ""}
	p.Saved.Incomplete = !exists(tree.Path) || l.Intent != nil && (tree.GitDir == "" || !tree.HasIndex())
	var err error
	if p.Branch != "" {
		if p.Saved.Tip, err = tree.Repo.Resolve(ctx, git.Heads+p.Branch); err != nil {
			return err
		}
		if p.Saved.Branch, err = tree.Repo.BackUpBranch(ctx, p.Branch); err != nil {
			return err
		}
	}
	// HEAD may be on another branch, which can go while the session is in the trash.
	head := ""
	if p.Saved.HasEntry {
		if branch, err := tree.Branch(ctx); err == nil && branch != "" && branch != p.Branch {
			if head, err = tree.Head(ctx); err != nil {
				return err
			}
			p.Saved.Visiting, p.Saved.VisitingTip = branch, head
		}
	}
	return l.pin(ctx, p, tree, p.Saved.Tip, p.Start, head)
}

func (s *Session) pin(ctx context.Context, p part, tree git.Worktree, also ...string) error {
	pin, err := tree.NewPin(ctx, p.Branch, also...)
	if err != nil {
		return err
	}
	return pin.Write(ctx, tree.Repo, p.pin, "Keep the objects of the removed session "+s.Name)
}

func (s *Session) unpin(ctx context.Context) error {
	var err error
	for _, p := range s.parts() {
		err = errors.Join(err, p.Repo().DeleteRef(ctx, p.pin, ""))
	}
	return err
}

func (l *Locked) moveToTrash() error {
	if err := move(l.Path(), l.trashFolder()); err != nil {
		return fmt.Errorf("cannot move it to the trash: %w", err)
	}
	if l.Adopted {
		// Its neighbours may be a repository's files.
		_ = os.WriteFile(filepath.Join(string(l.Parent), trashName, ".gitignore"), []byte("*\n"), 0o666)
	}
	return nil
}

func (l *Locked) finishRemoval(ctx context.Context) error {
	w := l.Workspace
	if err := l.moveToTrash(); err != nil {
		return err
	}
	for _, p := range l.parts() {
		if err := w.WithRepoLock(ctx, p.Repo(), func() error { return l.retire(ctx, p) }); err != nil {
			return err
		}
	}
	removeEmptyParents(l.Path(), string(l.Parent))
	l.unindex(l.Path())
	l.index(l.trashFolder())
	l.releasePorts()
	return w.withRecords(func() error { return move(w.recordFile(liveDir, l.ID), w.recordFile(trashDir, l.ID)) })
}

// retire takes a part's entry and branch out of git's sight.
func (l *Locked) retire(ctx context.Context, p part) error {
	if p.Saved == nil {
		return nil
	}
	if live := l.Worktree(*p.Checkout); p.Saved.HasEntry && live.HasEntry() {
		if err := move(live.GitDir, p.trashed.GitDir); err != nil {
			return err
		}
	}
	// Left as it was, the folder's .git would name whichever worktree gets that entry next.
	if exists(p.trashed.GitDir) {
		if err := p.trashed.Link(); err != nil {
			return err
		}
	}
	return l.deleteBranch(ctx, *p.Checkout, p.Saved.Tip)
}

// deleteBranch deletes c's branch if belay made it, it is still at tip, and no checkout has it.
func (l *Locked) deleteBranch(ctx context.Context, c Checkout, tip string) error {
	if !c.OwnBranch || tip == "" {
		return nil
	}
	if _, taken, err := c.Repo().CheckedOut(ctx, c.Branch); taken || err != nil {
		return err
	}
	return c.Repo().DeleteBranch(ctx, c.Branch, tip)
}
