package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-cli/belay/internal/agent"
	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/session"
	"github.com/belay-cli/belay/internal/store"
)

// EnterOptions says where a job should run. With neither Name nor Here, it runs
// in the session that the person is in, else in a new one, and outside a
// repository in place.
type EnterOptions struct {
	// Options names the session to make or reuse, and describes it if it is made.
	session.Options
	// Here runs the job in place. If that is in a session, the job is that session's.
	Here bool
	// Fresh makes a new session even inside one, and refuses a name in use.
	Fresh bool
	// Command, if it starts an agent, is recorded for resume.
	Command []string
}

// A Visit is a place that is ready for a job.
type Visit struct {
	Session *session.Session // nil outside any
	Config  *config.Config
	Dir     string
	Env     []string // the whole environment
	Created bool

	lock *session.Locked
}

// SessionID returns what the job's record, and [App.Leave], call the session; "" outside any.
func (v *Visit) SessionID() string {
	if v.Session == nil {
		return ""
	}
	return v.Session.ID
}

// Ref returns the session as a job's label names it.
func (v *Visit) Ref() job.SessionRef { return SessionRef(v.Session) }

// Unlock lets others change the session again. Call it as soon as the job is on
// record, or has failed to start. It may be called more than once.
func (v *Visit) Unlock() { v.lock.Unlock() }

// Enter makes, reuses or detects a job's session, and holds its lock so that it
// cannot be removed before the job is on record. Follow it with [Visit.Unlock],
// and when the job has ended with [App.Leave]. In place it runs no git.
func (a *App) Enter(ctx context.Context, o EnterOptions) (*Visit, error) {
	w, settings, err := a.surroundings()
	if o.Here && errors.Is(err, session.ErrBrokenRepository) {
		settings, err = config.Load("")
	}
	if err != nil {
		return nil, err
	}
	if w == nil && !o.Here && (o.Name != "" || o.Fresh || shapesNewSession(o.Options) != "") {
		_, err := a.Workspace()
		return nil, err
	}
	if w == nil || o.Here && (w.Current == nil || !canHost(w.Current)) {
		return &Visit{Config: settings, Dir: a.Dir, Env: environInPlace(a.Dir)}, nil
	}
	hooks := []config.Hook{config.PreStop, config.PostStop}
	if o.Ephemeral {
		hooks = append(hooks, config.PreRemove, config.PostRemove)
	}
	if err := checkTrust(settings, hooks...); err != nil {
		return nil, err
	}
	v, err := a.visit(ctx, w, o)
	if err == nil {
		if err = a.prepare(v, w.Subdir(), o.Command); err != nil {
			v.Unlock()
		}
	}
	return v, err
}

// canHost lets --here serve as the way into a broken session.
func canHost(s *session.Session) bool {
	state, _ := s.Condition()
	return state == session.Idle || state == session.Creating
}

// shapesNewSession returns a flag that has a meaning only for a new session, if one was given.
func shapesNewSession(o session.Options) string {
	switch {
	case o.Ephemeral:
		return "--ephemeral"
	case o.From != "":
		return "--from"
	case o.Carry:
		return "--carry"
	}
	return ""
}

// visit loops because another belay may make or remove the session meanwhile.
func (a *App) visit(ctx context.Context, w *session.Workspace, o EnterOptions) (*Visit, error) {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		if s, err := w.Find(o.Name); err == nil && !o.Fresh && !a.clearHalfMade(ctx, s) {
			v, err := a.reuse(ctx, s, o)
			if o.Name == "" || !errors.Is(err, session.ErrNotFound) {
				return v, err
			}
		}
		l, err := a.create(ctx, w, o.Options)
		if err == nil {
			return &Visit{Session: l.Session, Config: w.Config, Created: true, lock: l}, nil
		}
		if _, taken := errors.AsType[*session.TakenError](err); !taken || o.Fresh || attempt == attempts {
			return nil, err
		}
	}
}

func (a *App) reuse(ctx context.Context, s *session.Session, o EnterOptions) (*Visit, error) {
	if o.Ephemeral {
		return nil, fault.Refuse("--ephemeral is for a new session, and would remove %s; name a new one with -s", s.Name)
	}
	if flag := shapesNewSession(o.Options); flag != "" {
		a.warn("%s has no effect: session %s exists already", flag, s.Name)
	}
	l, err := a.LockSession(ctx, s)
	if errors.Is(err, errHeldByCaller) {
		return &Visit{Session: s, Config: s.Workspace.Config}, nil // a hook's job, under its belay's lock
	}
	if err != nil {
		return nil, err
	}
	if err := l.Usable(); err != nil {
		l.Unlock()
		return nil, err
	}
	return &Visit{Session: l.Session, Config: s.Workspace.Config, lock: l}, nil
}

// prepare gives a visit its directory and environment, and notes it on the session's record.
func (a *App) prepare(v *Visit, subdir string, command []string) (err error) {
	s := v.Session
	v.Dir = s.Subdir(subdir)
	if v.Env, err = s.Environ(os.Environ(), v.Dir); err != nil {
		return err
	}
	return s.Update(func(use *session.Use) {
		use.OwesPreStop, use.OwesPostStop = true, true
		if name := agentName(v.Config, command); name != "" {
			rel, _ := filepath.Rel(s.Path(), v.Dir)
			use.Agent = &session.Agent{Name: name, Command: store.Raws(command), Subdir: store.Raw(rel), Started: time.Now()}
		}
	})
}

// agentName returns the built-in or configured agent that command starts, or "".
func agentName(settings *config.Config, command []string) string {
	if len(command) == 0 {
		return ""
	}
	if name := agent.Identify(command); name != "" {
		return name
	}
	if table, ok := settings.Agent(filepath.Base(command[0])); ok {
		return table.Name
	}
	return ""
}

// environInPlace drops what would make a job outside any session seem to be in its caller's.
func environInPlace(dir string) []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"BELAY_SESSION", "BELAY_SESSION_DIR", "BELAY_REPO", "BELAY_PORT", "PWD", config.TrustVariable}, name)
	})
	return append(env, "PWD="+dir)
}
