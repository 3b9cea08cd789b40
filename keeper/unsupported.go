//go:build !linux

package keeper

import (
	"context"
	"fmt"
	"runtime"
	"syscall"
)

var errSystem = fmt.Errorf("running jobs on %s is not supported yet: %w", runtime.GOOS, ErrUnsupported)

type running struct{ trace Trace }

type sharedKeeper struct{}

func keeperMain()                           {}
func raise(syscall.Signal)                  {}
func carriesMark() bool                     { return false }
func detach() error                         { return errSystem }
func (*Cmd) start(*Foreground) error        { return errSystem }
func (*running) wait() (Result, error)      { return Result{}, errSystem }
func (*running) stop(syscall.Signal)        {}
func (*sharedKeeper) run(*Cmd) error        { return errSystem }
func (*sharedKeeper) trace() (Trace, error) { return Trace{}, errSystem }
func (*sharedKeeper) close()                {}
func (Trace) inside() bool                  { return false }
func (Trace) processes() []Member           { return nil }
func (Trace) stop() error                   { return errSystem }
func (Trace) reap(context.Context) Result   { return Result{} }

func probe() []Support {
	return []Support{{Name: "keeper", Required: true, Detail: errSystem.Error()}}
}
