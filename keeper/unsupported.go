package keeper

import "syscall"

// Trace finds a job's processes from another process.
type Trace struct{}

// Signal sends sig to the command alone.
func (Trace) Signal(syscall.Signal) error { return ErrUnsupported }

type running struct{ trace Trace }
type sharedKeeper struct{}

func keeperMain()                           {}
func raise(syscall.Signal)                  {}
func detach() error                         { return ErrUnsupported }
func (*Cmd) start(*Foreground) error        { return ErrUnsupported }
func (*running) wait() (Result, error)      { return Result{}, ErrUnsupported }
func (*running) stop(syscall.Signal)        {}
func (*sharedKeeper) run(*Cmd) error        { return ErrUnsupported }
func (*sharedKeeper) trace() (Trace, error) { return Trace{}, ErrUnsupported }
func (*sharedKeeper) close()                {}
