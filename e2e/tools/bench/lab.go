//go:build linux

package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/belay-cli/belay/e2e/escapees"
	"github.com/belay-cli/belay/internal/proc"
)

// A lab is a trial's scratch home, inside its namespace.
type lab struct {
	trial
	work string
}

func newLab(t trial) *lab {
	l := &lab{trial: t, work: filepath.Join(t.Root, "work")}
	bin := filepath.Join(t.Root, "bin")
	must(os.Mkdir(bin, 0o755))
	must(os.Mkdir(l.work, 0o755))
	self, err := os.Executable()
	must(err)
	for name := range escapees.Programs() {
		must(os.Symlink(self, filepath.Join(bin, name)))
	}
	must(os.Symlink(t.Belay, filepath.Join(bin, "belay")))
	must(os.WriteFile(filepath.Join(t.Root, ".gitconfig"),
		[]byte("[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"), 0o644))
	path := bin + ":" + os.Getenv("PATH")
	os.Clearenv()
	must(os.Setenv("PATH", path))
	must(os.Setenv("HOME", t.Root))
	return l
}

func (l *lab) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = l.work, &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (l *lab) start(argv ...string) *exec.Cmd {
	cmd := l.command(argv...)
	must(cmd.Start())
	return cmd
}

func (l *lab) sh(script string, args ...string) {
	if output, err := l.command(append([]string{"sh", "-ec", script, "sh"}, args...)...).CombinedOutput(); err != nil {
		log.Fatalf("bench: %s: %v\n%s", script, err, output)
	}
}

// time returns the milliseconds that argv takes.
func (l *lab) time(argv ...string) float64 {
	cmd := l.command(argv...)
	return milliseconds(func() { must(cmd.Run()) })
}

func milliseconds(action func()) float64 {
	began := time.Now()
	action()
	return time.Since(began).Seconds() * 1000
}

// inTurns runs the two alternately, and returns their medians.
func inTurns(rounds int, ours, baseline func(round int) float64) figure {
	var a, b []float64
	for round := range rounds {
		a, b = append(a, ours(round)), append(b, baseline(round))
	}
	slices.Sort(a)
	slices.Sort(b)
	return figure{Ours: a[rounds/2], Baseline: b[rounds/2]}
}

func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func until(what string, holds func() bool) {
	if !within(10*time.Minute, holds) {
		log.Fatal("bench: still not: ", what)
	}
}

// running lists the processes of this namespace, which are all the trial's, that run
// the program at path.
func running(path string) (found []proc.Info) {
	all, _ := proc.All()
	for _, info := range all {
		if exe, _ := proc.Executable(info.Pid); exe == path {
			found = append(found, info)
		}
	}
	return found
}

// settle waits for belay's background work and for the disk.
func (l *lab) settle() {
	until("belay's background work has ended", func() bool { return len(running(l.Belay)) == 0 })
	syscall.Sync()
}
