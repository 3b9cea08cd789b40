package session

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/belay-cli/belay/internal/config"
	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/store"
)

// Blocks lie above the ports that servers favour, and below those that any
// system hands out for outgoing connections.
const (
	firstPort  = 12000
	portBlocks = (32760 - firstPort) / config.PortsPerSession
)

// A block is claimed by a file that bears its first port and holds the path of the claimant's record.
func (s *Session) portFile(port int) string {
	return s.Workspace.home.Path("ports", strconv.Itoa(port))
}

// claimPorts gives the session a free block, its old one if possible, and calls
// record while no one else can take the claim for a stale one.
func (s *Session) claimPorts(record func() error) error {
	lock, err := store.WaitLock(context.Background(), s.Workspace.home.Path("ports", "lock"))
	if err != nil {
		return err
	}
	defer lock.Unlock()
	block := rand.IntN(portBlocks)
	if s.Port >= firstPort {
		block = (s.Port - firstPort) / config.PortsPerSession
	}
	for i := range portBlocks {
		port := firstPort + (block+i)%portBlocks*config.PortsPerSession
		if s.claimed(port) || listening(port) {
			continue
		}
		s.Port = port
		if err := os.WriteFile(s.portFile(port), []byte(s.Workspace.recordFile(liveDir, s.ID)), 0o600); err != nil {
			return err
		}
		return record()
	}
	return fault.Fail("all %d blocks of ports are in use", portBlocks).To("find sessions to remove", "belay", "ls", "--everywhere")
}

func (s *Session) claimed(port int) bool {
	claimant, err := os.ReadFile(s.portFile(port))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || filepath.IsAbs(string(claimant)) && exists(string(claimant)))
}

// releasePorts must come before the record goes, after which the claim may be someone else's.
func (s *Session) releasePorts() {
	if claimant, _ := os.ReadFile(s.portFile(s.Port)); string(claimant) == s.Workspace.recordFile(liveDir, s.ID) {
		_ = os.Remove(s.portFile(s.Port))
	}
}

// listening reports whether some program has a port of the block. Where loopback
// is down no port can be tried, and none is in use.
func listening(first int) bool {
	for port := first; port < first+config.PortsPerSession; port++ {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err == nil {
			_ = listener.Close()
		} else if errors.Is(err, errAddressInUse) {
			return true
		}
	}
	return false
}
