package agent

import (
	"bytes"
	"os"
	"path/filepath"
)

func geminiProfile() profile {
	return profile{
		name: Gemini, title: "Gemini CLI", login: "gemini",
		packages: []string{"@google/gemini-cli"},
		resume: resumeRules{
			args: func(s Saved) []string {
				if s.Moved {
					return []string{"--session-file", s.File}
				}
				return []string{"--resume", s.ID}
			},
			switches: "--skip-trust -s --sandbox -y --yolo --screen-reader",
			valued:   "-m --model --approval-mode --policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories",
			protocol: "--acp",
		},
		saved:   geminiSaved,
		adapter: geminiAdapter(),
	}
}

func geminiSaved(f *finder) ([]Saved, error) {
	home := f.env.ConfigDir(Gemini)
	data, err := os.ReadFile(filepath.Join(home, "projects.json"))
	if err != nil {
		return nil, unlessMissing(err)
	}
	projects := decode[struct{ Projects map[string]string }](data).Projects
	folders := func(dir string) []string {
		if projects[dir] == "" {
			return nil
		}
		return []string{filepath.Join(home, "tmp", projects[dir], "chats")}
	}
	return f.transcriptsByDir(folders, func(line []byte, t *transcript) bool {
		entry := decode[struct{ SessionID, Kind, Type string }](line)
		if entry.SessionID != "" {
			t.id = entry.SessionID
		}
		// Gemini opens every conversation with a message of its own in the user's role.
		t.spoken = entry.Type == "gemini" || entry.Type == "user" && !bytes.Contains(line, []byte("<session_context>"))
		return t.spoken || entry.Kind == "subagent"
	})
}
