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
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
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

// Scripts runs the testscript files in dir, each in a world whose Root is $WORK.
// Beside the usual commands, `status N COMMAND...` insists on an exit status.
func Scripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			variables := environment(env.WorkDir)
			for _, variable := range variables {
				key, value, _ := strings.Cut(variable, "=")
				env.Setenv(key, value)
			}
			env.Defer(func() { shutDown(env.WorkDir, variables) })
			home := filepath.Join(env.WorkDir, "home")
			if err := os.MkdirAll(home, 0o755); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": statusCommand},
	})
}

func statusCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}
