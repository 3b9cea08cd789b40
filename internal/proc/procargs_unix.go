//go:build linux || darwin

package proc

import (
	"encoding/binary"
	"slices"
	"strings"
)

// parseProcArgs reads macOS's kern.procargs2:
//
//	argc, the program's path, NULs for padding, the arguments, the environment
//
// A program that has changed its title leaves empty strings among them.
func parseProcArgs(data []byte) (args, environ []string) {
	if len(data) < 4 {
		return nil, nil
	}
	count := int(binary.LittleEndian.Uint32(data))
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	if rest = strings.Trim(rest, "\x00"); rest == "" {
		return nil, nil
	}
	words := strings.Split(rest, "\x00")
	count = min(count, len(words))
	return words[:count:count], slices.DeleteFunc(words[count:], func(word string) bool { return !strings.Contains(word, "=") })
}
