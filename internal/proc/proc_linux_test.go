package proc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func sleeper(t *testing.T) Info {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "1000")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	info, err := Stat(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestAnyNameParses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOfN(rapid.SampledFrom([]byte("() \n1Z\xff")), 0, 15).Draw(t, "name"))
		line := fmt.Sprintf("7 (%s) T 1 2 3 0 -1 0 0 0 0 0 0 0 0 0 20 0 4 0 99 0 5 0 0 0 0 0 0 0 0 0 16384 0 0\n", name)
		got, err := parseStat(7, []byte(line))
		want := Info{
			ID: ID{Pid: 7, Start: 99}, Parent: 1, Group: 2, Session: 3, Name: name, Stopped: true,
			Memory: 5 * int64(os.Getpagesize()), threads: 4, caught: 16384,
		}
		if err != nil || got != want || !got.Catches(syscall.SIGTERM) || got.Catches(syscall.SIGINT) {
			t.Fatalf("got %+v, %v", got, err)
		}
		if _, err := parseStat(7, []byte(line[:rapid.IntRange(0, 60).Draw(t, "cut")])); err == nil {
			t.Fatal("a torn line parsed")
		}
	})
}

func TestSuccessorOfAPidIsNotSignalled(t *testing.T) {
	info := sleeper(t)
	predecessor := ID{Pid: info.Pid, Start: info.Start - 1}
	for _, id := range []ID{predecessor, {}, {Pid: -1}} {
		if err := id.Signal(syscall.SIGKILL); !errors.Is(err, ErrGone) || id.Alive() {
			t.Errorf("%v: got %v", id, err)
		}
	}
	if !info.Alive() {
		t.Error("the successor was killed")
	}
}

func TestWaitEndsWithTheProcessOrTheContext(t *testing.T) {
	info := sleeper(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := info.Wait(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := errors.Join(info.Signal(syscall.SIGKILL), info.Wait(ctx)); err != nil || info.Alive() {
		t.Errorf("alive: %v, error %v", info.Alive(), err)
	}
}

func TestChildrenWithAndWithoutTheKernelsLists(t *testing.T) {
	child := sleeper(t)
	self, _ := Stat(os.Getpid())
	original := kernelListsChildren
	defer func() { kernelListsChildren = original }()
	for _, lists := range []func() bool{original, func() bool { return false }} {
		kernelListsChildren = lists
		if got := new(Family).Children(self); !slices.Equal(got, []int{child.Pid}) {
			t.Errorf("got %v, want %d", got, child.Pid)
		}
	}
}

func TestScanAddsToTheListsThatWereRead(t *testing.T) {
	child := sleeper(t)
	self, _ := Stat(os.Getpid())
	var family Family
	family.Children(self)
	if _, childless := family.SplitOffChildless([]int{child.Pid}); len(childless) > 0 && !family.complete {
		t.Errorf("%v count as childless before anything is known of them", childless)
	}
	late := sleeper(t)
	family.addStrangers([]int{self.Pid, child.Pid, late.Pid})
	if got := family.Children(self); !slices.Equal(got, []int{child.Pid, late.Pid}) {
		t.Errorf("children %v, want %d and %d", got, child.Pid, late.Pid)
	}
	others, childless := family.SplitOffChildless([]int{self.Pid, child.Pid})
	if !slices.Equal(others, []int{self.Pid}) || !slices.Equal(childless, []int{child.Pid}) {
		t.Errorf("got %v with children and %v without", others, childless)
	}
}

func TestEnvironmentShowsThroughEveryExec(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `eval "$AGAIN"`)
	cmd.Env = []string{`AGAIN=exec /bin/sh -c 'eval "$AGAIN"'`}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 200 {
		if got := Environ(cmd.Process.Pid); !slices.Contains(got, cmd.Env[0]) {
			t.Fatalf("environment %q", got)
		}
	}
}

func TestPortsBelongToTheirListener(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ours, _ := ListeningPorts([]int{os.Getpid()})
	theirs, _ := ListeningPorts([]int{sleeper(t).Pid})
	if !slices.Equal(ours, []int{listener.Addr().(*net.TCPAddr).Port}) || len(theirs) > 0 {
		t.Errorf("ours %v, theirs %v", ours, theirs)
	}
}
