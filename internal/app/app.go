// Package app holds the workflows that the command line, the picker and the MCP
// server share. It prints nothing: it tells a Narrator.
package app

import (
	"fmt"
	"time"

	"github.com/belay-cli/belay/internal/store"
)

// An App is one invocation's view of the machine.
type App struct {
	Home     store.Home
	Dir      string // the absolute directory that the person is in, after -C
	Narrator Narrator
}

// A Narrator shows a person what is going on. It escapes control characters
// itself, and may be called from any goroutine.
type Narrator interface {
	Say(message string)  // progress; --quiet hides it
	Warn(message string) // something is wrong, but the command goes on
}

func (a *App) say(format string, args ...any) { a.Narrator.Say(fmt.Sprintf(format, args...)) }

func (a *App) warn(format string, args ...any) { a.Narrator.Warn(fmt.Sprintf(format, args...)) }

// Waiting says what belay is waiting for, unless done is called within a second:
//
//	defer a.Waiting("checking out %s", name)()
func (a *App) Waiting(format string, args ...any) (done func()) {
	timer := time.AfterFunc(time.Second, func() { a.say(format+"...", args...) })
	return func() { timer.Stop() }
}
