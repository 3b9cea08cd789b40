//go:build linux

// Bench measures belay beside its peers, in one run, and prints the tables of
// docs/benchmarks.md:
//
//	go run ./e2e/tools/bench [-belay BINARY] [-small] [MEASURE]...
//
// Each measurement runs in a PID namespace of its own, so that what a peer leaks
// ends with it. That takes root, or unprivileged user namespaces.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/belay-cli/belay/e2e/escapees"
)

// Names under which this program is a part of itself.
const (
	initName    = "bench-init"
	measureName = "bench-measure"
)

// A trial is one measurement, as the namespace is told of it.
type trial struct {
	Belay, GoRoot, Root string
	Cost                string // or else a leak trial
	Scale               int
	Peer, Ending        string
}

// A figure is belay's value and its baseline's, in the measure's unit.
type figure struct{ Ours, Baseline float64 }

func main() {
	log.SetFlags(0)
	switch name := filepath.Base(os.Args[0]); {
	case escapees.Programs()[name] != nil:
		escapees.Programs()[name]()
	case name == initName:
		beInit()
	case name == measureName:
		var t trial
		must(json.Unmarshal([]byte(os.Args[1]), &t))
		must(json.NewEncoder(os.Stdout).Encode(t.measure()))
	default:
		report()
	}
}

func must(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func report() {
	binary := flag.String("belay", "", "measure this binary, and do not build one")
	small := flag.Bool("small", false, "leave out the runs at ten times the size")
	flag.Parse()
	known := []string{"leaks"}
	for _, c := range costs() {
		known = append(known, c.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(known, name) {
			log.Fatalf("bench: %q is none of %s", name, strings.Join(known, ", "))
		}
	}
	wanted := func(name string) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), name) }

	scratch, err := os.MkdirTemp("", "belay-bench-")
	must(err)
	defer os.RemoveAll(scratch)
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	must(err)
	base := trial{Belay: filepath.Join(scratch, "belay"), GoRoot: strings.TrimSpace(string(goRoot)), Root: filepath.Join(scratch, "trial")}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", base.Belay, "github.com/belay-cli/belay/cmd/belay")
	if *binary != "" {
		build = exec.Command("cp", *binary, base.Belay)
	}
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	must(build.Run())

	if wanted("leaks") {
		reportLeaks(base)
	}
	reportCosts(base, wanted, *small)
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHeader(titles ...string) {
	fmt.Println()
	printRow(titles...)
	printRow(slices.Repeat([]string{"---"}, len(titles))...)
}

// run carries a trial out in a namespace of its own.
func (t trial) run() (result figure) {
	must(os.Mkdir(t.Root, 0o755))
	defer os.RemoveAll(t.Root)
	description, err := json.Marshal(t)
	must(err)
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{initName, string(description)}, Stderr: os.Stderr}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	output, err := cmd.Output()
	must(err)
	must(json.Unmarshal(output, &result))
	return result
}

// beInit collects orphans while a child measures.
func beInit() {
	must(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	must(syscall.Mount("proc", "/proc", "proc", 0, ""))
	child, err := syscall.ForkExec("/proc/self/exe", []string{measureName, os.Args[1]},
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	must(err)
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid == child {
			os.Exit(status.ExitStatus())
		}
	}
}

func (t trial) measure() figure {
	// Under nohup or a script's &, every peer would inherit these two as ignored.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	l := newLab(t)
	defer l.command("belay", "shutdown").Run() //nolint:errcheck // only so that no cgroup is left
	for _, c := range costs() {
		if c.name == t.Cost {
			return c.measure(l)
		}
	}
	return figure{Ours: float64(l.leaks())}
}
