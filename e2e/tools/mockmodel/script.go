package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Token usage reported with every answer.
const (
	inputTokens  = 100
	outputTokens = 20
)

// shellTools maps the name of each known shell tool to the argument that
// carries the command.
var shellTools = map[string]string{
	"Bash":              "command", // Claude Code
	"bash":              "command", // OpenCode, Pi
	"exec_command":      "cmd",     // Codex
	"shell_command":     "command", // Codex with unified exec off
	"run_shell_command": "command", // Gemini CLI
}

var directive = regexp.MustCompile(`(?m)^[ \t]*(?:- )?(THEN )?((?:RUN|CALL|SAY|SAYFILE): .+?|CUT: (?:length|filter)|FAIL: [45]\d\d|HANG)[ \t\r]*$`)

// A tool is one that the agent offers. Only Codex puts some in a namespace.
type tool struct{ namespace, name string }

func (t tool) String() string { return strings.TrimPrefix(t.namespace+"__"+t.name, "__") }

// A conversation is what the script needs to know of a request. A wire format
// replays the request's history into it, oldest first.
type conversation struct {
	tools   []tool
	steps   []string // the newest prompt's directives
	results int      // how many tool results follow them
	closed  bool     // the model's last word was text, which ends a turn
}

// A reply is one of: a hang, an error status, a tool call, or text.
type reply struct {
	hang   bool
	status int
	tool   tool
	args   object
	text   string
	cut    string // why the text breaks off, if it does
}

func (r reply) callsTool() bool { return r.tool.name != "" }

// stop chooses among a wire format's words for why an answer ended.
func (r reply) stop(finished, length, filter string) string {
	return map[string]string{"": finished, "length": length, "filter": filter}[r.cut]
}

func (c *conversation) offer(name string) { c.tools = append(c.tools, tool{name: name}) }

// user records text in the user's role. Agents add reminders of their own in
// that role, so text without a directive counts only when it opens a new turn.
func (c *conversation) user(text string) {
	if c.closed {
		c.steps, c.results, c.closed = nil, 0, false
	}
	for _, found := range directive.FindAllStringSubmatch(unquote(text), -1) {
		if found[1] == "" {
			c.steps, c.results = nil, 0
		}
		c.steps = append(c.steps, found[2])
	}
}

func (c *conversation) modelText() { c.closed = true }

func (c *conversation) toolResult() { c.results, c.closed = c.results+1, false }

func (c *conversation) reply() reply {
	if len(c.steps) == 0 {
		return reply{text: "ok"}
	}
	if c.results >= len(c.steps) {
		return reply{text: "done"}
	}
	verb, rest, _ := strings.Cut(c.steps[c.results], ": ")
	switch verb {
	case "HANG":
		return reply{hang: true}
	case "CUT":
		return reply{text: "I will now", cut: rest}
	case "FAIL":
		status, _ := strconv.Atoi(rest) // the directive pattern admits only digits
		return reply{status: status}
	case "RUN":
		return c.run(rest)
	case "CALL":
		return c.call(rest)
	case "SAYFILE":
		data, err := os.ReadFile(rest)
		if err != nil {
			return reply{status: http.StatusBadRequest}
		}
		return reply{text: string(data)}
	}
	_ = json.Unmarshal([]byte(rest), &rest) // anything but a JSON string is said as it is
	return reply{text: rest}
}

func (c *conversation) run(command string) reply {
	i := slices.IndexFunc(c.tools, func(t tool) bool { return shellTools[t.name] != "" })
	if i < 0 {
		return reply{text: "no shell tool offered"}
	}
	return reply{tool: c.tools[i], args: object{shellTools[c.tools[i].name]: command}}
}

// call takes "NAME JSON". Each agent builds its own name from an MCP server's
// and its tool's, so failing an exact match the end of a name will do.
func (c *conversation) call(spec string) reply {
	name, arguments, _ := strings.Cut(spec, " ")
	args := object{}
	if arguments != "" {
		if err := json.Unmarshal([]byte(arguments), &args); err != nil {
			return reply{text: "bad arguments: " + err.Error()}
		}
	}
	i := slices.IndexFunc(c.tools, func(t tool) bool { return t.String() == name })
	if i < 0 {
		i = slices.IndexFunc(c.tools, func(t tool) bool {
			return strings.HasSuffix(strings.ReplaceAll("_"+t.String(), "__", "_"), "_"+name)
		})
	}
	if i < 0 {
		return reply{text: fmt.Sprintf("no tool %s among %v", name, c.tools)}
	}
	return reply{tool: c.tools[i], args: args}
}

// unquote undoes the double quotes that `opencode run` puts around a prompt
// argument containing spaces.
func unquote(text string) string {
	if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`)
}
