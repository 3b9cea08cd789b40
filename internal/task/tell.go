package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/belay-cli/belay/internal/store"
)

// A Delivery says what became of a message for a task.
type Delivery string

// The deliveries.
const (
	Answered Delivery = "answered" // it answered the open question
	Steered  Delivery = "steered"  // the agent got it in mid-turn
	Queued   Delivery = "queued"   // the agent gets it with its next attempt
	Kept     Delivery = "kept"     // the task does not run; it gets it when continued
)

var (
	// ErrNotRunning means that no task runs in a place.
	ErrNotRunning = errors.New("no task is running there")
	// ErrBusy means that another task runs in a place.
	ErrBusy = errors.New("a task is running there")
	// errClosing is a task's answer once it is too late for a message to count.
	errClosing = errors.New("the task is ending")
)

const (
	// longestAddress fits sockaddr_un on every system.
	longestAddress = 100
	// tellPatience bounds the exchange with a task, whose belay may be suspended.
	tellPatience = 30 * time.Second
	socketName   = "tell.sock"
)

type telling struct {
	Text string `json:"text"`
}

type receipt struct {
	Delivery Delivery `json:"delivery,omitempty"`
	Closing  bool     `json:"closing,omitempty"`
	Error    string   `json:"error,omitempty"`
}

// Tell gives text to the task that runs in place, or returns ErrNotRunning.
func (l Ledger) Tell(ctx context.Context, place, text string) (Delivery, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, tellPatience, errors.New("the task does not respond"))
	defer cancel()
	for {
		if _, running := l.Holder(place); !running {
			return "", ErrNotRunning
		}
		// A task holds its lock a little before it listens, and a little after.
		posted, _ := postingFormat.Read(l.placeFile(place, ".json"))
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", string(posted.Address)); err == nil {
			if delivery, err := exchange(ctx, conn, text); !errors.Is(err, errClosing) {
				return delivery, err
			}
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func exchange(ctx context.Context, conn net.Conn, text string) (Delivery, error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var got receipt
	err := json.NewEncoder(conn).Encode(telling{Text: text})
	if err == nil {
		err = json.NewDecoder(conn).Decode(&got)
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", fmt.Errorf("the task did not confirm the message: %w", err)
	case got.Closing:
		return "", errClosing
	case got.Error != "":
		return "", errors.New(got.Error)
	}
	return got.Delivery, nil
}

// Keep saves text for the task id, which last ran in place, to get when it is
// continued. It returns ErrBusy if that has already happened.
func (l Ledger) Keep(place, id, text string) error {
	lock, err := l.lock(place)
	if err != nil {
		return err
	}
	defer lock.Remove()
	return journalFormat.Append(l.journal(id), Entry{Time: time.Now(), Told: &Note{Text: text}})
}

func (l Ledger) lock(place string) (*store.Lock, error) {
	lock, err := store.TryLock(l.placeFile(place, ".lock"))
	if errors.Is(err, store.ErrLocked) {
		return nil, ErrBusy
	}
	return lock, err
}

// listen posts id as the task of place, whose lock the caller holds, and hands
// what others tell it to receive, until stop is called.
func (l Ledger) listen(place, id string, receive func(text string) (Delivery, error)) (stop func(), err error) {
	file := l.placeFile(place, ".json")
	if killed, err := postingFormat.Read(file); err == nil {
		removeSocket(string(killed.Address))
	}
	address, err := l.address(place)
	if err != nil {
		return nil, err
	}
	if err := postingFormat.Write(file, posting{Task: id, Address: store.Raw(address)}); err != nil {
		return nil, err
	}
	_ = os.Remove(address)
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", address)
	if err != nil {
		removeSocket(address)
		return nil, err
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() { serve(conn, receive) })
		}
	})
	return func() {
		_ = listener.Close()
		serving.Wait()
		removeSocket(address)
	}, nil
}

// address names a socket in a folder that only this user can enter.
func (l Ledger) address(place string) (string, error) {
	address := l.home.Path("tasks", digest([]byte(l.dir+place))+".sock")
	if len(address) <= longestAddress {
		return address, nil
	}
	temp := os.TempDir()
	if len(temp) > longestAddress/2 && filepath.Separator == '/' {
		temp = "/tmp"
	}
	dir, err := os.MkdirTemp(temp, "belay-")
	return filepath.Join(dir, socketName), err
}

func removeSocket(address string) {
	if info, err := os.Lstat(address); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		_ = os.Remove(address)
	}
	if filepath.Base(address) == socketName {
		_ = os.Remove(filepath.Dir(address)) // only if it is empty
	}
}

func serve(conn net.Conn, receive func(string) (Delivery, error)) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(5 * time.Second))
	var told telling
	var answer receipt
	err := json.NewDecoder(io.LimitReader(conn, maxInputLine)).Decode(&told)
	if err == nil {
		answer.Delivery, err = receive(told.Text)
	}
	if err != nil {
		answer = receipt{Closing: errors.Is(err, errClosing), Error: err.Error()}
	}
	_ = json.NewEncoder(conn).Encode(answer)
}

// maxInputLine has room for the longest message, as JSON escapes it.
const maxInputLine = 7 * MaxPrompt
