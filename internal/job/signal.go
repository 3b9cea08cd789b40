package job

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"syscall"
)

const highestSignal = 64

// A Signal is written by its name, "SIGTERM", and as null if there is none.
type Signal syscall.Signal

// ParseSignal reads "TERM", "sigterm" or "15".
func ParseSignal(s string) (Signal, error) {
	name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(s)), "SIG")
	if n, err := strconv.Atoi(name); err == nil && 0 < n && n <= highestSignal {
		return Signal(n), nil
	}
	for sig := Signal(1); sig <= highestSignal; sig++ {
		if sig.String() == "SIG"+name {
			return sig, nil
		}
	}
	return 0, fmt.Errorf("%q is not a signal such as TERM, HUP or USR1", s)
}

func (s Signal) String() string {
	if name := signalName(syscall.Signal(s)); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(int(s))
}

// MarshalJSON implements json.Marshaler.
func (s Signal) MarshalJSON() ([]byte, error) {
	if s == 0 {
		return []byte("null"), nil
	}
	return json.Marshal(s.String())
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Signal) UnmarshalJSON(data []byte) (err error) {
	var name string
	if err = json.Unmarshal(data, &name); err == nil && name != "" {
		*s, err = ParseSignal(name)
	}
	return err
}
