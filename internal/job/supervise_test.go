package job

import (
	"testing"
	"time"
)

func TestBackoffDoublesUpToItsCap(t *testing.T) {
	for _, test := range []struct {
		failures    int
		first, want time.Duration
	}{
		{1, 5 * time.Second, 5 * time.Second},
		{3, 5 * time.Second, 20 * time.Second},
		{1000, 5 * time.Second, maxBackoff},
		{3, time.Hour, time.Hour},
		{3, 0, 0},
	} {
		if got := backoffAfter(test.failures, test.first); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
