package agent

import (
	"path/filepath"
	"strings"
)

func piProfile() profile {
	return profile{
		name: Pi, title: "Pi", login: "pi /login",
		packages: []string{"@earendil-works/pi-coding-agent", "@mariozechner/pi-coding-agent"},
		headless: "-p --print",
		resume: resumeRules{
			args: func(s Saved) []string {
				if s.Moved { // Pi would go back to the folder that the file names
					return []string{"--fork", s.File}
				}
				return []string{"--session", s.File}
			},
			switches: "--no-tools -nt --no-builtin-tools -nbt --no-extensions -ne --no-mcp --no-skills -ns --no-context-files -nc --approve -a --no-approve -na --offline",
			valued:   "--provider --model --models --thinking --system-prompt --append-system-prompt --session-dir --agent-dir --tools -t --exclude-tools -xt --extension -e --skill",
			protocol: "rpc",
		},
		saved:   piSaved,
		adapter: piAdapter(),
	}
}

func piSaved(f *finder) ([]Saved, error) {
	folders := func(dir string) []string {
		if f.env.Get("PI_CODING_AGENT_SESSION_DIR") != "" {
			return []string{f.env.dir("PI_CODING_AGENT_SESSION_DIR", "")}
		}
		name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimLeft(dir, `/\`))
		return []string{filepath.Join(f.env.ConfigDir(Pi), "sessions", "--"+name+"--")}
	}
	return f.transcriptsByDir(folders, func(line []byte, t *transcript) bool {
		entry := decode[struct {
			Type, ID, Cwd string
			Message       struct{ Role string }
		}](line)
		if entry.Type == "session" {
			t.id, t.dir = entry.ID, entry.Cwd
		}
		t.spoken = entry.Message.Role == "user"
		return t.spoken
	})
}
