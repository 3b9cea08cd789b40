//go:build unix

// Package daily tests the picker, resume, shell integration and trust.
package daily

import (
	"strings"
	"testing"

	"github.com/belay-cli/belay/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m, nil) }

// standIn keeps a conversation where Claude Code does, notes how it was called
// in $ROOT/calls, and then echoes lines until it reads "bye".
const standIn = `
id=talk-$BELAY_JOB
[ "$1" = --resume ] && id=$2
if [ -z "$SILENT" ]; then
	folder=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/projects/$(printf %s "$PWD" | tr -c 'a-zA-Z0-9' -)
	mkdir -p "$folder"
	printf '{"type":"user","sessionId":"%s","cwd":"%s"}\n' "$id" "$PWD" >>"$folder/$id.jsonl"
fi
echo "$id" >"$ROOT/id-$BELAY_SESSION"
echo "${PWD#"$ROOT"/work.worktrees/}: $*" >>"$ROOT/calls"
echo "agent ready"
while read -r line && [ "$line" != bye ]; do
	[ "$line" = ask ] && echo '{"hook_event_name":"Stop"}' | belay agent-hook claude
	echo "heard $line"
done
exit "${STATUS:-0}"`

// newWorld is a repository, with the stand-in installed as claude.
func newWorld(t *testing.T) *world.World {
	t.Parallel()
	w := world.New(t).Repository()
	w.Script("claude", standIn)
	return w
}

func folder(w *world.World, name string) string { return w.Path("work.worktrees", name) }

// lastCall waits for the stand-in's nth start, and returns its folder and arguments.
func lastCall(w *world.World, n int) string {
	var calls []string
	w.Until("the agent starts", func() bool {
		calls = strings.Split(w.Read(w.Path("calls")), "\n")
		return len(calls) > n
	})
	return calls[n-1]
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
