package agent

import (
	"bytes"
	_ "embed" // for openCodeReport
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
		headless: "run serve",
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

// What OpenCode may do without asking; by default that is nearly everything. A
// subagent's question never reaches an ACP client and so hangs the turn: either
// there are no subagents, or there is nothing to ask. The tools of MCP servers
// are named server_tool. The last rule that matches wins, and a key that the user
// also has would keep its earlier place, so each ends in a needless *.
const (
	openCodeAsks   = `{"bash*":"ask","edit*":"ask","webfetch*":"ask","websearch*":"ask","task*":"deny","*_**":"ask","external_directory*":"allow"}`
	openCodeAllows = `{"external_directory*":"allow","doom_loop*":"allow"}`
)

//go:embed opencode_report.js
var openCodeReport string

func openCodeLaunch(req Request) (Launch, error) {
	plugin, err := req.scratchFile("belay-report.js", openCodeReport)
	if err != nil {
		return Launch{}, err
	}
	const inline = "OPENCODE_CONFIG_CONTENT"
	config := object{}
	maps.Copy(config, decode[object]([]byte(req.env.Get(inline))))
	plugins, _ := config["plugin"].([]any)
	config["plugin"] = append(plugins, plugin)
	// Without this a denial ends the turn, which would look like finished work.
	experimental := object{"continue_loop_on_deny": true}
	if theirs, ok := config["experimental"].(object); ok {
		maps.Copy(experimental, theirs)
	}
	config["experimental"] = experimental

	rules := openCodeAsks
	if req.Policy.Level == All {
		rules = openCodeAllows
	}
	return Launch{Argv: []string{"acp"}, Env: []string{inline + "=" + string(encode(config)), "OPENCODE_PERMISSION=" + rules}}, nil
}
