//go:build darwin || (linux && !amd64 && !arm64)

package keeper

// watchKeys leaves the signals with os/signal, and terminal.mayHaveSent to guess.
func watchKeys(func(arrival)) (stop func()) { return func() {} }
