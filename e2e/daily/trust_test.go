//go:build unix

package daily

import (
	"testing"

	"github.com/belay-cli/belay/e2e/world"
)

func TestTrustShowsApprovesAndRevokes(t *testing.T) {
	w := newWorld(t)
	w.Write(".belay.toml", "grase = '1s'\n[hooks]\npost_create = \"echo ran >$ROOT/hook #\\u001b[2K\"")
	w.Contains(w.Exits(2, "belay", "new", "fix").Stderr, ".belay.toml:3: hooks.post_create", "belay trust", "did you mean grace?")
	w.Contains(w.Belay("trust", "--dry-run").Stdout, `.belay.toml:3: hooks.post_create = $'echo ran >$ROOT/hook #\033[2K'`)
	w.Exits(2, "belay", "new", "fix")

	equal(t, world.JSON[struct{ State string }](w, 0, "trust").State, "trusted")
	w.Belay("new", "fix")
	equal(t, w.Marked("hook"), "ran")

	w.In(folder(w, "fix")).Belay("trust", "--revoke")
	w.Exits(2, "belay", "new", "other")
	equal(t, w.With("BELAY_TRUST=1").Belay("run", "-s", "other", "sh", "-c", "echo ${BELAY_TRUST-unset}").Stdout, "unset\n")
}

func TestAnAgentCannotTrust(t *testing.T) {
	w := newWorld(t)
	w.Write(".belay.toml", "verify = ['make']")
	w.Script("claude", "belay trust")
	w.Contains(w.Exits(2, "belay", "run", "claude").Stderr, "an agent may not")
	equal(t, world.JSON[struct{ State string }](w, 0, "trust", "--dry-run").State, "untrusted")
}

func TestOpenGivesTheFolderToTheEditor(t *testing.T) {
	w := newWorld(t)
	const name = "a;$b'c"
	w.Belay("new", name)
	w.Script("edit", `printf '[%s]' "$@"`)
	w.Contains(w.Exits(1, "belay", "open", name).Stderr, "no editor is set")
	equal(t, w.With("EDITOR=false", "VISUAL=edit -n").Belay("open", name).Stdout, "[-n]["+folder(w, name)+"]")

	w.Write(".belay.toml", "editor = 'edit'")
	w.Contains(w.Exits(2, "belay", "open", name).Stderr, "belay trust")
	w.Belay("trust")
	equal(t, w.With("VISUAL=false").In(folder(w, name)).Belay("open").Stdout, "["+folder(w, name)+"]")
}
