//go:build linux || darwin

package proc

import (
	"slices"
	"testing"
)

func TestParseProcArgs(t *testing.T) {
	for _, test := range []struct {
		name, data    string
		args, environ []string
	}{
		{"plain", "\x02\x00\x00\x00/bin/sleep\x00\x00\x00sleep\x00100\x00A=1\x00B=\x00", []string{"sleep", "100"}, []string{"A=1", "B="}},
		{"empty argument", "\x03\x00\x00\x00/bin/sh\x00sh\x00\x00x=y\x00A=1\x00", []string{"sh", "", "x=y"}, []string{"A=1"}},
		{"new title", "\x02\x00\x00\x00/bin/node\x00npm\x00\x00\x00\x00\x00A=1\x00", []string{"npm", ""}, []string{"A=1"}},
		{"cut short", "\x09\x00\x00\x00/bin/sh\x00sh", []string{"sh"}, nil},
		{"only the path", "\x01\x00\x00\x00/bin/sh\x00", nil, nil},
		{"refused", "", nil, nil},
	} {
		args, environ := parseProcArgs([]byte(test.data))
		if !slices.Equal(args, test.args) || !slices.Equal(environ, test.environ) {
			t.Errorf("%s: got %q and %q, want %q and %q", test.name, args, environ, test.args, test.environ)
		}
	}
}
