//go:build unix

package world

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
)

// binDir holds belay and the Programs, and is on every world's PATH.
var binDir string

// Binary returns the path of the belay under test.
func Binary() string { return filepath.Join(binDir, "belay") }

// Programs are helper commands written in Go, by name. Each runs as the test
// binary, called by that name.
type Programs map[string]func()

// Main is an area's TestMain. It builds belay, with the race detector if the
// tests have it, unless $BELAY_TEST_BINARY names one.
func Main(m *testing.M, programs Programs) {
	if program, ok := programs[filepath.Base(os.Args[0])]; ok {
		program()
		os.Exit(0)
	}
	unignoreForChildren()
	status := 1
	if err := install(programs); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

// unignoreForChildren makes the tests work under nohup or a script's &. belay would
// inherit an ignored signal and keep ignoring it; a handled one starts at its default.
func unignoreForChildren() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

func install(programs Programs) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if binDir, err = os.MkdirTemp("", "belay-e2e-"); err != nil {
		return err
	}
	for name := range programs {
		if err := os.Symlink(self, filepath.Join(binDir, name)); err != nil {
			return err
		}
	}
	if given := os.Getenv("BELAY_TEST_BINARY"); given != "" {
		return os.Symlink(given, Binary())
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", Binary())
	if Race() {
		build.Args = append(build.Args, "-race")
	} else {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	build.Args = append(build.Args, "github.com/belay-cli/belay/cmd/belay")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build belay: %w\n%s", err, output)
	}
	return nil
}

// Race reports whether the tests, and so belay, run under the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
