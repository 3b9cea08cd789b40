package proc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var getTCPTable = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedTcpTable")

func listeningPorts(pids []int) ([]int, error) {
	ports := []int{}
	// The rows are MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID.
	for _, kind := range []struct{ family, size, port, pid int }{
		{family: windows.AF_INET, size: 24, port: 8, pid: 20},
		{family: windows.AF_INET6, size: 56, port: 20, pid: 52},
	} {
		table, err := listeners(kind.family)
		if err != nil && kind.family == windows.AF_INET {
			return nil, fmt.Errorf("list listening sockets: %w", err)
		} else if err != nil {
			break
		}
		count := int(binary.LittleEndian.Uint32(table))
		for row := range slices.Chunk(table[4:4+count*kind.size], kind.size) {
			if slices.Contains(pids, int(binary.LittleEndian.Uint32(row[kind.pid:]))) {
				ports = append(ports, int(binary.BigEndian.Uint16(row[kind.port:])))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports), nil
}

// listeners returns a count and then the rows.
func listeners(family int) ([]byte, error) {
	const ownedListeners = 3 // TCP_TABLE_OWNER_PID_LISTENER
	for size := uint32(4096); ; {
		table := make([]byte, size)
		status, _, _ := getTCPTable.Call(uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, uintptr(family), ownedListeners, 0)
		if status == 0 {
			return table, nil
		} else if errno := syscall.Errno(status); errno != windows.ERROR_INSUFFICIENT_BUFFER {
			return nil, errno
		}
	}
}
