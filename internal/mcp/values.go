package mcp

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/belay-cli/belay/internal/job"
	"github.com/belay-cli/belay/internal/text"
)

// maxOutput is how much of a job's output goes into one reply, and so into a model's context.
const maxOutput = 16 << 10

// looseTypes are those that a model may write as a number or as a string.
func looseTypes() map[reflect.Type]*jsonschema.Schema {
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[duration](): {Types: []string{"string", "number"}},
		reflect.TypeFor[port]():     {Types: []string{"integer", "string"}},
	}
}

// A duration is written as "30s", or as a number of seconds.
type duration time.Duration

func (d *duration) UnmarshalJSON(data []byte) error {
	word := strings.Trim(string(data), `"`)
	if seconds, err := strconv.ParseFloat(word, 64); err == nil {
		word = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	} else if word == "" {
		return nil
	}
	parsed, err := text.ParseDuration(word)
	*d = duration(parsed)
	return err
}

func (d duration) or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// A port is a number or "auto". Models that fill in every argument write 0 or "" for none.
type port int

func (p *port) UnmarshalJSON(data []byte) error {
	word := strings.Trim(string(data), `"`)
	if word == "" || word == "0" {
		return nil
	}
	parsed, err := job.ParsePort(word)
	*p = port(parsed)
	return err
}

// An ending keeps the last maxOutput bytes that are written to it.
type ending struct {
	kept  []byte
	total int
}

func (e *ending) Write(p []byte) (int, error) {
	e.total += len(p)
	if e.kept = append(e.kept, p...); len(e.kept) > 2*maxOutput {
		e.kept = append(e.kept[:0], e.kept[len(e.kept)-maxOutput:]...)
	}
	return len(p), nil
}

func (e *ending) String() string {
	if e.total <= maxOutput {
		return string(e.kept)
	}
	return "[the first " + text.Size(int64(e.total-maxOutput)) + " are left out]\n" + string(e.kept[len(e.kept)-maxOutput:])
}

func endOf(lines []string) string {
	var e ending
	_, _ = e.Write([]byte(strings.Join(lines, "\n")))
	return e.String()
}
