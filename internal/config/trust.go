package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/store"
	"github.com/belay-cli/belay/internal/text"
)

// TrustVariable approves every repository's settings when it is 1. It is for CI,
// and must not be passed on to jobs.
const TrustVariable = "BELAY_TRUST"

// ErrUntrusted is wrapped by the refusal that a [Guarded] value gives.
var ErrUntrusted = errors.New("needs your approval")

// Guarded is a setting that needs approval if a repository's file set it. The
// zero value is an unset one.
type Guarded[T any] struct {
	value T
	guard *guard // nil if there is nothing to approve
}

// Get returns the value, or a refusal that names "belay trust". Ask before
// changing anything, so that a refusal leaves nothing half done.
func (g Guarded[T]) Get() (T, error) {
	if g.guard != nil {
		if err := g.guard.check(); err != nil {
			var zero T
			return zero, err
		}
	}
	return g.value, nil
}

// Sensitive is a setting in a repository's files that can run a program, reach
// the network or point outside the repository.
type Sensitive struct {
	Key   string   `json:"key"`
	Value []string `json:"value"`
	File  string   `json:"file"`
	Line  int      `json:"line"`
}

type guard struct {
	Sensitive
	trust *trust
}

// trust holds what one repository needs approved. It is approved as a whole,
// because one setting can change what another does, as [env] does to a hook.
type trust struct {
	root     string
	settings map[string]Sensitive
}

// guard notes that f has been set, replacing a weaker file's value. reach is
// what a person would have to approve, and is empty for a harmless value.
func (l *layer) guard(f field, reach []string) *guard {
	t := l.config.trust
	delete(t.settings, f.name)
	if !l.inRepo || len(reach) == 0 {
		return nil
	}
	if t.settings == nil {
		t.settings = map[string]Sensitive{}
	}
	t.settings[f.name] = Sensitive{Key: f.name, Value: reach, File: l.path, Line: f.line}
	return &guard{t.settings[f.name], t}
}

func (g *guard) check() error {
	if byVariable, _ := strconv.ParseBool(os.Getenv(TrustVariable)); byVariable {
		return nil
	}
	state, err := g.trust.state()
	if err != nil || state == Trusted {
		return err
	}
	why := "it comes with the repository"
	if state == Changed {
		why = "the repository's commands have changed since you approved them"
	}
	root := g.trust.root
	return fault.Refuse("%s:%d: %s %w, as %s", text.Escape(g.File), g.Line, text.Escape(g.Key), ErrUntrusted, why).
		To("read them", "belay", "trust", "--dry-run", "-C", root).
		To("approve them", "belay", "trust", "-C", root)
}

// TrustState says whether a repository's sensitive settings are approved.
type TrustState string

// The states of trust.
const (
	Trusted   TrustState = "trusted" // also when there is nothing to approve
	Untrusted TrustState = "untrusted"
	Changed   TrustState = "changed" // approved once, but not as they are now
)

type approval struct {
	Root     store.Raw `json:"root"`
	Digest   string    `json:"digest"`
	Approved time.Time `json:"approved"`
}

var approvals = store.Format[approval]{Name: "trust", Version: 1}

// Sensitive returns the settings that need approval, by key.
func (c *Config) Sensitive() []Sensitive {
	settings := []Sensitive{}
	for _, key := range slices.Sorted(maps.Keys(c.trust.settings)) {
		settings = append(settings, c.trust.settings[key])
	}
	return settings
}

// TrustState reports what is on record, whatever [TrustVariable] says.
func (c *Config) TrustState() (TrustState, error) { return c.trust.state() }

// Trust approves the sensitive settings as c read them, until they change.
func (c *Config) Trust() error {
	path, err := c.trust.recordPath()
	if err != nil {
		return err
	}
	if _, err := approvals.Read(path); errors.Is(err, store.ErrNewer) {
		return err
	}
	return approvals.Write(path, approval{Root: store.Raw(c.Root), Digest: c.trust.digest(), Approved: time.Now()})
}

// Distrust withdraws the approval, if there is one.
func (c *Config) Distrust() error {
	path, err := c.trust.recordPath()
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// state reads the record each time, so that a long-lived queue or picker sees
// an approval given in another terminal.
func (t *trust) state() (TrustState, error) {
	if len(t.settings) == 0 {
		return Trusted, nil
	}
	path, err := t.recordPath()
	if err != nil {
		return Untrusted, err
	}
	record, err := approvals.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, store.ErrDamaged):
		return Untrusted, nil
	case err != nil:
		return Untrusted, err
	case record.Digest != t.digest():
		return Changed, nil
	}
	return Trusted, nil
}

// digest covers keys and values alone: comments, order, line endings and
// harmless settings may change freely.
func (t *trust) digest() string {
	var canonical []byte
	for _, key := range slices.Sorted(maps.Keys(t.settings)) {
		canonical = fmt.Appendf(canonical, "%+q=%+q\n", key, t.settings[key].Value)
	}
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}

// recordPath depends on where the repository is, since the same command runs
// different scripts in another clone.
func (t *trust) recordPath() (string, error) {
	home, err := store.FindHome()
	if err != nil {
		return "", err
	}
	root, err := filepath.EvalSymlinks(t.root)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(root))
	return home.Path("trust", hex.EncodeToString(sum[:16])+".json"), nil
}
