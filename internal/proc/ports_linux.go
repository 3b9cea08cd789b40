package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

func listeningPorts(pids []int) ([]int, error) {
	sockets := map[string]bool{}
	namespaces := map[string]int{} // a process to read each network namespace through
	for _, pid := range pids {
		fds, _ := numbersIn(path(pid, "fd"))
		before := len(sockets)
		for _, fd := range fds {
			target, _ := os.Readlink(path(pid, "fd/"+strconv.Itoa(fd)))
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				sockets[strings.TrimSuffix(inode, "]")] = true
			}
		}
		if len(sockets) > before {
			namespace, _ := os.Readlink(path(pid, "ns/net"))
			namespaces[namespace] = pid
		}
	}
	ports := []int{}
	for _, pid := range namespaces {
		for _, name := range []string{"net/tcp", "net/tcp6"} {
			table, _ := read(path(pid, name), nil)
			ports = append(ports, parseListeners(string(table), sockets)...)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports), nil
}

// parseListeners reads rows of the form
//
//	0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000 1000 0 52371 ...
//
// whose second, fourth and tenth fields are the address, state and inode.
func parseListeners(table string, sockets map[string]bool) (ports []int) {
	const listening = "0A"
	for row := range strings.Lines(table) {
		fields := strings.Fields(row)
		if len(fields) < 10 || fields[3] != listening || !sockets[fields[9]] {
			continue
		}
		_, hex, _ := strings.Cut(fields[1], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
			ports = append(ports, int(port))
		}
	}
	return ports
}
