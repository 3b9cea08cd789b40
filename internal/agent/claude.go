package agent

import (
	"path/filepath"
	"strings"
	"unicode/utf16"
)

func claudeProfile() profile {
	return profile{
		name: Claude, title: "Claude Code", login: "claude auth login",
		packages: []string{"@anthropic-ai/claude-code"},
		headless: "-p --print",
		resume: resumeRules{
			args:     func(s Saved) []string { return []string{"--resume", s.ID} },
			switches: "--dangerously-skip-permissions --allow-dangerously-skip-permissions --bare --chrome --no-chrome --ide --restricted --safe-mode --strict-mcp-config",
			valued:   "--model --fallback-model --effort --agent --agents --permission-mode --settings --setting-sources --plugin-dir --system-prompt --append-system-prompt",
			lists:    "--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools --mcp-config",
			protocol: "--input-format",
		},
		saved:   claudeSaved,
		adapter: claudeAdapter(),
	}
}

func claudeSaved(f *finder) ([]Saved, error) {
	projects := filepath.Join(f.env.ConfigDir(Claude), "projects")
	folders := func(dir string) []string { return claudeFolders(projects, dir) }
	return f.transcriptsByDir(folders, func(line []byte, t *transcript) bool {
		entry := decode[struct {
			Type, SessionID, Cwd string
			IsSidechain          bool
		}](line)
		if entry.Type == "user" && !entry.IsSidechain {
			// Different paths can share a folder, so the entry has the last word.
			t.id, t.dir, t.spoken = entry.SessionID, entry.Cwd, true
		}
		return t.spoken
	})
}

// claudeFolders returns the folders that may hold dir's transcripts. The name is
// the path with a dash for each UTF-16 unit that is no ASCII letter or digit; a
// long one is cut and given a hash.
func claudeFolders(projects, dir string) []string {
	const maxName = 200
	var name strings.Builder
	for _, unit := range utf16.Encode([]rune(dir)) {
		if unit >= '0' && unit <= '9' || unit|0x20 >= 'a' && unit|0x20 <= 'z' {
			name.WriteRune(rune(unit))
		} else {
			name.WriteByte('-')
		}
	}
	if name.Len() <= maxName {
		return []string{filepath.Join(projects, name.String())}
	}
	return subfolders(projects, name.String()[:maxName])
}
