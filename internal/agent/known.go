package agent

import "slices"

// The names of the built-in agents, which are also their programs' names.
const (
	Claude   = "claude"
	Codex    = "codex"
	Gemini   = "gemini"
	OpenCode = "opencode"
	Pi       = "pi"
)

// A profile is what belay knows of a built-in agent.
type profile struct {
	name     string
	title    string
	packages []string // on npm; the first is the current one
	login    string   // the command with which a person signs in
	headless string   // words that make a run non-interactive
	resume   resumeRules
	saved    func(*finder) ([]Saved, error)
	adapter  adapter
}

func profiles() []profile {
	return []profile{claudeProfile(), codexProfile(), geminiProfile(), openCodeProfile(), piProfile()}
}

func profileOf(name string) (profile, bool) {
	all := profiles()
	i := slices.IndexFunc(all, func(p profile) bool { return p.name == name })
	if i < 0 {
		return profile{}, false
	}
	return all[i], true
}

// Names lists the built-in agents.
func Names() []string { return []string{Claude, Codex, Gemini, OpenCode, Pi} }

// Known reports whether name is a built-in agent.
func Known(name string) bool { return slices.Contains(Names(), name) }

// Title is the agent's name as its makers write it, or else name itself.
func Title(name string) string {
	if p, ok := profileOf(name); ok {
		return p.title
	}
	return name
}

// InstallCommand is a command that installs a built-in agent, or "".
func InstallCommand(name string) string {
	if p, ok := profileOf(name); ok {
		return "npm install -g " + p.packages[0]
	}
	return ""
}

// LoginCommand is the command with which a person signs in to a built-in
// agent, or "".
func LoginCommand(name string) string {
	p, _ := profileOf(name)
	return p.login
}
