package job

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Self prepares to run this same belay with args, away from the caller's console
// and directory.
func Self(args ...string) (*exec.Cmd, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{
		Path: path, Args: append([]string{"belay"}, args...), Dir: os.TempDir(),
		SysProcAttr: &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW},
	}, nil
}

// settleIn has nothing to do: os/exec passes on only the handles that it lists.
func settleIn() {}
