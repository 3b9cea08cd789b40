//go:build !linux

package proc

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"syscall"
)

var errUnsupported = fmt.Errorf("reading processes on %s is not supported yet: %w", runtime.GOOS, errors.ErrUnsupported)

func currentScope() (Scope, error)        { return Scope{}, errUnsupported }
func stat(int) (Info, error)              { return Info{}, errUnsupported }
func pids() ([]int, error)                { return nil, errUnsupported }
func signal(ID, []syscall.Signal) error   { return errUnsupported }
func wait(context.Context, ID) error      { return errUnsupported }
func args(int) []string                   { return nil }
func environ(int) []string                { return nil }
func cwd(int) (string, error)             { return "", errUnsupported }
func executable(int) (string, error)      { return "", errUnsupported }
func listeningPorts([]int) ([]int, error) { return nil, errUnsupported }
func listedChildren(Info) ([]int, bool)   { return nil, false }
