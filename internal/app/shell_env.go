package app

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/job"
)

// JobEnvironment returns the variables that a job started here would get.
func (a *App) JobEnvironment() ([]string, error) {
	w, _, err := a.surroundings()
	if w == nil || w.Current == nil {
		return environInPlace(a.Dir), err
	}
	return w.Current.Environ(os.Environ(), a.Dir)
}

// ShellEnvironment returns the present directory and variables of a shell job.
func (a *App) ShellEnvironment(ctx context.Context, rec job.Record) (dir string, variables []string, err error) {
	var listing strings.Builder
	status, err := a.Eval(ctx, rec, `printf '%s\000' "$PWD"; command -p env -0`, 10*time.Second, &listing, io.Discard)
	if err == nil && status != 0 {
		err = fault.Fail("the shell of %s could not list its variables (status %d)", rec.Title(), status)
	}
	fields := strings.Split(strings.TrimSuffix(listing.String(), "\x00"), "\x00")
	return fields[0], fields[1:], err
}
