package agent

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"time"
)

func openCodeProfile() profile {
	return profile{
		name: OpenCode, title: "OpenCode", login: "opencode auth login",
		packages: []string{"opencode-ai"},
		resume: resumeRules{
			args:     func(s Saved) []string { return []string{"--session", s.ID} },
			switches: "--auto --pure --mini",
			valued:   "-m --model --agent",
			protocol: "acp",
		},
		saved:   openCodeSaved,
		adapter: openCodeAdapter(),
	}
}

// openCodeSaved asks OpenCode, whose store is a database. Its --continue would
// not do: that takes the latest conversation of any worktree of the repository.
func openCodeSaved(f *finder) ([]Saved, error) {
	if _, err := os.Stat(filepath.Join(f.env.dir("XDG_DATA_HOME", ".local/share"), "opencode")); err != nil {
		return nil, unlessMissing(err)
	}
	argv := withArguments(f.launcher, []string{"session", "list", "--format", "json", "--max-count", "1000", "--pure"})
	out, err := probe(f.ctx, argv, f.Dir, append(f.Env[:len(f.Env):len(f.Env)], "PWD="+f.Dir))
	if err != nil || len(bytes.TrimSpace(out)) == 0 {
		return nil, err
	}
	var sessions []struct {
		ID, Directory string
		Updated       int64
	}
	if err := json.Unmarshal(out, &sessions); err != nil {
		return nil, err
	}
	var found []Saved
	for _, s := range sessions {
		updated := time.UnixMilli(s.Updated)
		if ok, moved := f.match(s.Directory); ok && !updated.Before(f.Since) {
			found = append(found, Saved{ID: s.ID, Updated: updated, Moved: moved})
		}
	}
	return found, nil
}

func openCodeAdapter() adapter {
	return adapter{
		launch:  openCodeLaunch,
		dialect: func(c *Conversation) dialect { return newACP(c, c.req.Model) },
		cost:    true, tokens: true,
	}
}

// openCodeAsks makes OpenCode ask, where by default it allows everything. The
// tools of MCP servers are named server_tool.
const openCodeAsks = `{"bash":"ask","edit":"ask","webfetch":"ask","websearch":"ask","*_*":"ask"}`

func openCodeLaunch(req Request) (Launch, error) {
	launch := Launch{Argv: []string{"acp"}}
	if req.Policy.Level == All {
		return launch, nil
	}
	// Without this a denial ends the turn, which would look like finished work.
	const inline = "OPENCODE_CONFIG_CONTENT"
	config := object{}
	maps.Copy(config, decode[map[string]any]([]byte(req.env.Get(inline))))
	experimental, _ := config["experimental"].(object)
	if experimental == nil {
		experimental = object{}
	}
	experimental["continue_loop_on_deny"], config["experimental"] = true, experimental
	launch.Env = []string{"OPENCODE_PERMISSION=" + openCodeAsks, inline + "=" + string(encode(config))}
	return launch, nil
}
