package proc

import (
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Windows keeps a process's command line, environment and directory only in that
// process's memory. Its addresses are held as numbers, never as Go pointers.

const maxEnvironment = 1 << 20

// remoteString is a UNICODE_STRING.
type remoteString struct {
	bytes   uint16
	_       uint16
	address uintptr
}

type parameters struct {
	handle
	address uintptr
}

// layout is used only for its offsets.
var layout windows.RTL_USER_PROCESS_PARAMETERS

func readRemote[T any](h handle, address uintptr, into []T) error {
	if len(into) == 0 {
		return nil
	}
	return windows.ReadProcessMemory(h.Handle, address, (*byte)(unsafe.Pointer(&into[0])), uintptr(len(into))*unsafe.Sizeof(into[0]), nil)
}

func openParameters(pid int) (parameters, error) {
	h, err := open(pid, windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ)
	if err != nil {
		return parameters{}, err
	}
	var address [1]uintptr
	block, _, err := h.basics()
	if err == nil {
		err = readRemote(h, block+unsafe.Offsetof(windows.PEB{}.ProcessParameters), address[:])
	}
	if err != nil {
		h.close()
		return parameters{}, err
	}
	return parameters{h, address[0]}, nil
}

func readParameter(pid int, offset uintptr) (string, error) {
	p, err := openParameters(pid)
	if err != nil {
		return "", err
	}
	defer p.close()
	var field [1]remoteString
	if err := readRemote(p.handle, p.address+offset, field[:]); err != nil {
		return "", err
	}
	text := make([]uint16, field[0].bytes/2)
	err = readRemote(p.handle, field[0].address, text)
	return windows.UTF16ToString(text), err
}

func args(pid int) []string {
	line, err := readParameter(pid, unsafe.Offsetof(layout.CommandLine))
	if err != nil {
		return nil
	}
	args, _ := windows.DecomposeCommandLine(line)
	return args
}

func cwd(pid int) (string, error) {
	dir, err := readParameter(pid, unsafe.Offsetof(layout.CurrentDirectory))
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved, nil
	}
	return filepath.Clean(dir), nil
}

func environ(pid int) []string {
	p, err := openParameters(pid)
	if err != nil {
		return nil
	}
	defer p.close()
	var address, size [1]uintptr
	if readRemote(p.handle, p.address+unsafe.Offsetof(layout.Environment), address[:]) != nil ||
		readRemote(p.handle, p.address+unsafe.Offsetof(layout.EnvironmentSize), size[:]) != nil {
		return nil
	}
	block := make([]uint16, min(size[0], maxEnvironment)/2)
	if len(block) == 0 || readRemote(p.handle, address[0], block) != nil {
		return nil
	}
	entries, _, _ := strings.Cut(string(utf16.Decode(block)), "\x00\x00")
	return strings.Split(entries, "\x00")
}
