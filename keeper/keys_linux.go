//go:build amd64 || arm64

package keeper

import (
	"encoding/binary"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// keyPipe is where keyHandler writes. It is never closed, since a handler may
// still be running on another thread when it is taken out.
var keyPipe int64 //nolint:unused // the assembly reads it

// keyHandlerAddress returns a signal handler, in assembly, that copies the first
// siginfoPrefix bytes of its siginfo to keyPipe. os/signal drops the siginfo, which
// alone tells a typed Ctrl-C from a kill.
func keyHandlerAddress() uintptr

const (
	siginfoPrefix = 16   // si_signo, si_errno, si_code, padding
	siKernel      = 0x80 // si_code of a signal from the terminal
)

var keyArrivals = sync.OnceValue(func() <-chan arrival {
	var pipe [2]int
	if syscall.Pipe2(pipe[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK) != nil {
		return nil
	}
	keyPipe = int64(pipe[1])
	reader, arrivals := os.NewFile(uintptr(pipe[0]), "signals"), make(chan arrival)
	go func() {
		var info [siginfoPrefix]byte
		for {
			if _, err := io.ReadFull(reader, info[:]); err != nil {
				return
			}
			arrivals <- arrival{
				signal: syscall.Signal(binary.NativeEndian.Uint32(info[0:])),
				typed:  binary.NativeEndian.Uint32(info[8:]) == siKernel,
			}
		}
	}()
	return arrivals
})

// watchKeys takes SIGINT and SIGQUIT from os/signal, which must already have them:
// only the handler changes, and the runtime's flags, mask and restorer stay.
func watchKeys(deliver func(arrival)) (stop func()) {
	arrivals := keyArrivals()
	if arrivals == nil {
		return func() {}
	}
	saved := map[syscall.Signal]sigaction{}
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT} {
		if !signal.Ignored(sig) {
			action := swapAction(sig, nil)
			action.handler = keyHandlerAddress()
			saved[sig] = swapAction(sig, &action)
		}
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case a := <-arrivals:
				deliver(a)
			case <-done:
				return
			}
		}
	}()
	return func() {
		for sig, action := range saved {
			swapAction(sig, &action)
		}
		close(done)
	}
}
