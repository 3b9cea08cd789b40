package store

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Append adds value as one line to the journal at path, and returns once it
// would survive a power cut. Several processes may append at once.
func (f Format[T]) Append(path string, value T) error {
	_, err := f.append(path, value, true)
	return err
}

// A Growth is a journal's size around one append.
type Growth struct{ Before, After int64 }

// AppendVolatile is Append without the wait for the disk.
func (f Format[T]) AppendVolatile(path string, value T) (Growth, error) {
	return f.append(path, value, false)
}

func (f Format[T]) append(path string, value T, durable bool) (Growth, error) {
	line, err := f.encode(value)
	if err != nil {
		return Growth{}, fmt.Errorf("%s: %w", path, err)
	}
	file, err := create(path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return Growth{}, err
	}
	var size int64
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		size = info.Size()
		// A writer that died in mid-line must not take this line with it.
		var last [1]byte
		if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err = file.Write(line)
	if err == nil && durable {
		err = file.Sync()
	}
	return Growth{Before: size, After: size + int64(len(line))}, cmp.Or(err, file.Close())
}

// ReadJournal returns the entries of the journal at path, oldest first; a
// missing journal has none. It steps over lines that it cannot read, so the
// entries are good even beside an error, which wraps ErrNewer or ErrDamaged.
func (f Format[T]) ReadJournal(path string) ([]T, error) {
	file, err := openRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()

	var entries []T
	var skipped error
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, MaxFile)
	for number := 1; lines.Scan(); number++ {
		if len(lines.Bytes()) == 0 {
			continue
		}
		entry, err := f.decode(lines.Bytes())
		switch {
		case err == nil:
			entries = append(entries, entry)
		case skipped == nil || errors.Is(err, ErrNewer) && !errors.Is(skipped, ErrNewer):
			skipped = fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if err := lines.Err(); err != nil && skipped == nil {
		skipped = fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	return entries, skipped
}
