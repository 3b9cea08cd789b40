package agent

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

func geminiProfile() profile {
	return profile{
		name: Gemini, title: "Gemini CLI", login: "gemini",
		packages: []string{"@google/gemini-cli"},
		headless: "-p --prompt",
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
	return f.transcriptsByDir(folders, readGeminiTranscript)
}

// readGeminiTranscript reads to the last message, because Gemini adds summaries
// to old files and so makes them look new.
func readGeminiTranscript(line []byte, t *transcript) bool {
	entry := decode[struct{ SessionID, Kind, Type, Timestamp string }](line)
	if entry.SessionID != "" {
		t.id = entry.SessionID
	}
	// Gemini and its hooks open a conversation with messages in the user's role.
	own := bytes.Contains(line, []byte(`[{"text":"<session_context>`)) || bytes.Contains(line, []byte(`[{"text":"<hook_context>`))
	if entry.Type == "gemini" || entry.Type == "user" && !own {
		t.spoken = true
		if at, err := time.Parse(time.RFC3339, entry.Timestamp); err == nil {
			t.updated = at
		}
	}
	return entry.Kind == "subagent"
}

func geminiAdapter() adapter {
	return adapter{
		launch:  geminiLaunch,
		dialect: geminiDialect,
		caveat:  geminiCaveat,
		tokens:  true,
	}
}

// geminiDialect insists on a last message. Gemini takes an answer without text or a
// tool call for a broken stream, and after its retries ends the turn as if it were done.
func geminiDialect(c *Conversation) dialect {
	d := newACP(c, "")
	d.terse, d.estimates = false, true
	return d
}

func geminiCaveat(Environ) string {
	dir := "/etc/gemini-cli/policies"
	switch runtime.GOOS {
	case "darwin":
		dir = "/Library/Application Support/GeminiCli/policies"
	case "windows":
		dir = `C:\ProgramData\gemini-cli\policies`
	}
	if len(filesIn(dir, ".toml")) == 0 {
		return ""
	}
	return "the policies in " + dir + " replace belay's, so it may not ask"
}

// geminiAsks is a policy that makes Gemini ask about these tools even where the
// user's settings allow them. Plan mode is off, since only a person could end it.
const geminiAsks = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "web_fetch", "mcp_*"]
decision = "ask_user"
priority = 1

[[rule]]
toolName = "enter_plan_mode"
decision = "deny"
priority = 1
`

// geminiLaunch skips the question of trust, which every new worktree would raise.
func geminiLaunch(req Request) (Launch, error) {
	args := append([]string{"--acp", "--skip-trust", "--approval-mode", "default"}, optional("--model", req.Model)...)
	if req.Policy.Level == All {
		return Launch{Argv: args}, nil
	}
	policy, err := req.scratchFile("belay-policy.toml", geminiAsks)
	return Launch{Argv: append(args, "--admin-policy", policy)}, err
}
