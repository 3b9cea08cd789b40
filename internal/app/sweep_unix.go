//go:build unix

package app

import "syscall"

func apartFromTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
