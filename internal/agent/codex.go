package agent

import (
	"encoding/json"
	"path/filepath"
	"time"
)

const codexValuedFlags = "-c --config --enable --disable -m --model --local-provider -p --profile -s --sandbox -a --ask-for-approval -C --cd --add-dir"

func codexProfile() profile {
	return profile{
		name: Codex, title: "Codex", login: "codex login",
		packages: []string{"@openai/codex"},
		headless: "exec review",
		resume: resumeRules{
			args:     func(s Saved) []string { return []string{"resume", s.ID} },
			switches: "--oss --search --no-alt-screen --strict-config --approve-for-me --yolo --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust",
			valued:   codexValuedFlags,
			protocol: "app-server",
		},
		saved:   codexSaved,
		adapter: codexAdapter(),
	}
}

// codexSaved reads sessions/YEAR/MONTH/DAY, where a conversation stays under the
// local date on which it began.
func codexSaved(f *finder) ([]Saved, error) {
	root := filepath.Join(f.env.ConfigDir(Codex), "sessions")
	earliest := filepath.Join(root, f.Since.Add(-48*time.Hour).Format("2006/01/02"))
	var all []Saved
	for _, year := range subfolders(root, "") {
		for _, month := range subfolders(year, "") {
			for _, day := range subfolders(month, "") {
				if day < earliest {
					continue
				}
				found, err := f.transcripts(day, "", f.readCodexTranscript)
				if err != nil {
					return nil, err
				}
				all = append(all, found...)
			}
		}
	}
	return all, nil
}

func (f *finder) readCodexTranscript(line []byte, t *transcript) bool {
	entry := decode[struct {
		Type    string
		Payload struct {
			Type, Role, ID, Cwd string
			Source              struct{ Subagent json.RawMessage }
		}
	}](line)
	if p := entry.Payload; entry.Type == "session_meta" {
		t.id, t.dir = p.ID, p.Cwd
		wanted, _ := f.match(p.Cwd)
		return !wanted || p.Source.Subagent != nil
	}
	t.spoken = entry.Payload.Type == "message" && entry.Payload.Role == "user"
	return t.spoken
}
