package proc_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belay-cli/belay/internal/proc"
)

// These tests hold on every system.

const listenerVariable = "PROC_TEST_LISTENER"

// TestListenerProcess is the child of the tests below. It prints its port and lives
// until its stdin closes.
func TestListenerProcess(t *testing.T) {
	if os.Getenv(listenerVariable) == "" {
		t.Skip("only run as a child")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startListener(t *testing.T) (cmd *exec.Cmd, info proc.Info, port int) {
	t.Helper()
	self, _ := os.Executable()
	cmd = exec.Command(self, "-test.run=^TestListenerProcess$", "two words")
	cmd.Dir, _ = filepath.EvalSymlinks(t.TempDir())
	cmd.Env = append(os.Environ(), listenerVariable+"=1")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stdin.Close(); _ = cmd.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	port, err := strconv.Atoi(strings.TrimSpace(line))
	if err == nil {
		info, err = proc.Stat(cmd.Process.Pid)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd, info, port
}

func TestAChildIsDescribed(t *testing.T) {
	cmd, info, port := startListener(t)
	self, err := proc.Self()
	if err != nil || info.Parent != self.Pid || info.Start < self.Start || info.Dead || info.Memory <= 0 {
		t.Errorf("the child of %+v is %+v (%v)", self, info, err)
	}
	if info.Name == "" || !strings.HasPrefix(filepath.Base(cmd.Path), info.Name) {
		t.Errorf("%s is named %q", cmd.Path, info.Name)
	}
	if args := proc.Args(info.Pid); !slices.Equal(args, cmd.Args) {
		t.Errorf("arguments %q, want %q", args, cmd.Args)
	}
	if !slices.Contains(proc.Environ(info.Pid), listenerVariable+"=1") {
		t.Error("its environment lacks the variable")
	}
	if dir, err := proc.Cwd(info.Pid); dir != cmd.Dir {
		t.Errorf("directory %q (%v), want %q", dir, err, cmd.Dir)
	}
	if path, err := proc.Executable(info.Pid); filepath.Base(path) != filepath.Base(cmd.Path) {
		t.Errorf("program %q (%v), want %q", path, err, cmd.Path)
	}
	// Wine lists sockets without their owners.
	if ports, err := proc.ListeningPorts([]int{info.Pid}); err != nil || !slices.Equal(ports, []int{port}) && os.Getenv("WINEPREFIX") == "" {
		t.Errorf("ports %v (%v), want %d", ports, err, port)
	}
	if children := new(proc.Family).Children(proc.Info{ID: self}); !slices.Contains(children, info.Pid) {
		t.Errorf("children %v lack %d", children, info.Pid)
	}
}

func TestOnlyTheRightIdentityIsSignalled(t *testing.T) {
	_, info, _ := startListener(t)
	predecessor := proc.ID{Pid: info.Pid, Start: info.Start - 1}
	if err := predecessor.Signal(syscall.SIGKILL); !errors.Is(err, proc.ErrGone) || predecessor.Alive() {
		t.Errorf("signalling an earlier owner of the pid: %v", err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := info.Wait(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("waiting for a live process: %v", err)
	}
	if err := info.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	patient, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := info.Wait(patient); err != nil || info.Alive() {
		t.Errorf("waiting for a killed process: %v", err)
	}
}
