package keeper_test

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/belay-cli/belay/keeper"
)

func TestMain(m *testing.M) {
	keeper.Main()
	// Under nohup the jobs would inherit an ignored SIGHUP; a handled one they do not.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	os.Exit(m.Run())
}
