package task

import (
	"sync"
	"time"
)

// A tailWriter keeps the end of what it is given, and when that came.
type tailWriter struct {
	mu   sync.Mutex
	tail []byte
	at   time.Time
}

func (w *tailWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail, w.at = append(w.tail, p...), time.Now()
	if extra := len(w.tail) - stderrKept; extra > 0 {
		w.tail = w.tail[:copy(w.tail, w.tail[extra:])]
	}
	return len(p), nil
}

func (w *tailWriter) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return printable(string(w.tail))
}

func (w *tailWriter) lastWrite() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.at
}
