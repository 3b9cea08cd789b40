package agent

import (
	"bytes"
	"encoding/json"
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
