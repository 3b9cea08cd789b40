package setup

import (
	"embed"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/agent"
	"github.com/belay-cli/belay/internal/text"
)

//go:embed plugins
var plugins embed.FS

// hookSeconds is how long an agent waits for a hook, which needs milliseconds.
const hookSeconds = 5

func filesOf(opts Options) []file {
	dir := opts.Env.ConfigDir(opts.Agent)
	server := mcpServer{Command: opts.Program, Args: []string{"mcp"}}
	switch opts.Agent {
	case agent.Claude:
		state := filepath.Join(opts.Env.Home(), ".claude.json")
		if opts.Env.Get("CLAUDE_CONFIG_DIR") != "" {
			state = filepath.Join(dir, ".claude.json")
		}
		events := "SessionStart UserPromptSubmit PermissionRequest PostToolUse PostToolUseFailure Stop StopFailure SessionEnd"
		return []file{
			jsonFile(state, strict, serverEntry("mcpServers", server)),
			jsonFile(filepath.Join(dir, "settings.json"), strict, hookEntries(opts, events, hookSeconds)...),
		}
	case agent.Codex:
		events := "SessionStart UserPromptSubmit PermissionRequest PostToolUse Stop Interrupt SessionEnd"
		return []file{
			codexConfig(filepath.Join(dir, "config.toml"), opts.Program),
			// Codex allows its last two hooks no more than three seconds.
			jsonFile(filepath.Join(dir, "hooks.json"), strict, hookEntries(opts, events, 3)...),
		}
	case agent.Gemini:
		hooks := hookEntries(opts, "SessionStart BeforeAgent Notification AfterTool AfterAgent SessionEnd", hookSeconds*1000)
		return []file{jsonFile(filepath.Join(dir, "settings.json"), withComments, append(hooks, serverEntry("mcpServers", server))...)}
	case agent.OpenCode:
		return openCodeFiles(dir, opts)
	case agent.Pi:
		server.Exposure = "direct"
		return []file{
			jsonFile(filepath.Join(dir, "mcp.json"), strict, serverEntry("mcpServers", server)),
			scriptFile(filepath.Join(dir, "extensions", "belay.js"), plugin(opts)),
		}
	}
	return nil
}

// openCodeFiles adds to opencode.jsonc if there is one, as OpenCode itself does,
// and removes from both files.
func openCodeFiles(dir string, opts Options) []file {
	server := serverEntry("mcp", struct {
		Type    string   `json:"type"`
		Command []string `json:"command"`
	}{"local", []string{opts.Program, "mcp"}})
	paths := []string{filepath.Join(dir, "opencode.jsonc"), filepath.Join(dir, "opencode.json")}
	if _, err := os.Lstat(paths[0]); err != nil {
		paths = paths[1:]
	} else if !opts.Undo {
		paths = paths[:1]
	}
	var files []file
	for _, path := range paths {
		files = append(files, jsonFile(path, withComments, server))
	}
	return append(files, scriptFile(filepath.Join(dir, "plugins", "belay.js"), plugin(opts)))
}

func plugin(opts Options) string {
	shared, _ := plugins.ReadFile("plugins/hook.js")
	own, _ := plugins.ReadFile("plugins/" + opts.Agent + ".js")
	header := scriptMark + ", and removed by `belay setup " + opts.Agent + " --undo`.\n" +
		"const command = " + compact([]string{opts.Program, HookCommand, opts.Agent}) + ";\n"
	return header + string(shared) + "\n" + string(own)
}

type mcpServer struct {
	Command  string   `json:"command"`
	Args     []string `json:"args"`
	Exposure string   `json:"exposure,omitempty"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

// hookEntries uses the form that Claude Code, Codex and Gemini CLI share.
func hookEntries(opts Options, events string, timeout int) []entry {
	group := hookGroup{[]hook{{Type: "command", Command: hookCommand(opts), Timeout: timeout}}}
	var entries []entry
	for event := range strings.FieldsSeq(events) {
		entries = append(entries, hookEntry(event, group))
	}
	return entries
}

// hookCommand succeeds even if belay has been uninstalled: some statuses of a
// hook would make the agent drop a prompt or a tool call.
func hookCommand(opts Options) string {
	arguments := " " + HookCommand + " " + opts.Agent
	if runtime.GOOS != "windows" {
		return text.QuoteSh(opts.Program) + arguments + " 2>/dev/null || true"
	}
	// The shell may be bash, cmd or PowerShell, which share no way to quote a program.
	if strings.ContainsAny(opts.Program, " &()'$;") {
		return "belay" + arguments
	}
	return filepath.ToSlash(opts.Program) + arguments
}

func isOurHook(command string) bool {
	words := strings.Fields(command)
	i := slices.Index(words, HookCommand)
	return i > 0 && i+1 < len(words) && agent.Known(words[i+1])
}
