package agent

import (
	"cmp"
	"encoding/json"
	"strings"
)

type codexItem struct {
	Type, ID, Text, Status string
	Command                string
	AggregatedOutput       string
	Changes                []struct {
		Path string
		Kind struct {
			MovePath string `json:"move_path"`
		}
	}
	Server, Tool, Query string
	Arguments           json.RawMessage
	Result              struct{ Content content }
	Error               struct{ Message string }
}

func (item codexItem) tool() (Tool, bool) {
	switch item.Type {
	case "commandExecution":
		return Tool{ID: item.ID, Name: "shell", Action: Executes, Command: unwrapShell(item.Command)}, true
	case "fileChange":
		t := Tool{ID: item.ID, Name: "apply_patch", Action: Edits}
		for _, change := range item.Changes {
			t.Paths = append(t.Paths, change.Path)
			if change.Kind.MovePath != "" {
				t.Paths = append(t.Paths, change.Kind.MovePath)
			}
		}
		return t, true
	case "mcpToolCall":
		return namedTool(item.ID, "mcp__"+item.Server+"__"+item.Tool, item.Arguments), true
	case "webSearch":
		return Tool{ID: item.ID, Name: "web_search", Action: Fetches, Detail: head(item.Query, maxDetail)}, true
	}
	return Tool{}, false
}

func (d *codexDialect) itemChanged(item codexItem, completed bool) {
	t, ok := item.tool()
	if !ok {
		return
	}
	d.c.called(t)
	if completed {
		output := cmp.Or(item.AggregatedOutput, item.Result.Content.text(), item.Error.Message)
		d.c.returned(item.ID, output, listed("failed declined", item.Status))
	}
}

func (d *codexDialect) requested(method string, params json.RawMessage, respond func(any)) bool {
	request := decode[struct {
		ItemID, Command, Message, ServerName, Reason string
		Questions                                    []choice
		Permissions                                  json.RawMessage
	}](params)
	// ask asks about t, and responds with yes or with no.
	ask := func(t Tool, yes, no object) {
		d.c.askPermission(t, func(allowed bool, _ string) bool {
			if allowed {
				respond(yes)
			} else {
				respond(no)
			}
			return false
		})
	}
	accept, decline := object{"decision": "accept"}, object{"decision": "decline"}
	switch method {
	case "item/commandExecution/requestApproval":
		t, _ := codexItem{Type: "commandExecution", ID: request.ItemID, Command: request.Command}.tool()
		ask(t, accept, decline)
	case "item/fileChange/requestApproval": // the paths came when the item started
		ask(Tool{ID: request.ItemID, Name: "apply_patch", Action: Edits, Paths: d.c.tools[request.ItemID].Paths}, accept, decline)
	case "item/permissions/requestApproval":
		t := Tool{ID: request.ItemID, Name: "permissions", Action: Other, Detail: head(string(request.Permissions), maxDetail)}
		ask(t, object{"permissions": request.Permissions}, object{"permissions": object{}})
	case "mcpServer/elicitation/request": // how Codex asks about an MCP tool
		t := Tool{Name: request.ServerName, Action: Other, Detail: head(request.Message, maxDetail)}
		ask(t, object{"action": "accept", "content": object{}}, object{"action": "decline"})
	case "item/tool/requestUserInput":
		d.c.askAll(request.Questions, func(answers []string) {
			byID := object{}
			for i, answer := range answers {
				byID[request.Questions[i].ID] = object{"answers": []string{answer}}
			}
			respond(object{"answers": byID})
		})
	default:
		return false
	}
	return true
}

// unwrapShell returns the script in `/bin/bash -lc 'script'`, which is how Codex
// shows a command, or else command itself.
func unwrapShell(command string) string {
	shell, rest, _ := strings.Cut(command, " ")
	flag, quoted, _ := strings.Cut(rest, " ")
	system := !strings.Contains(shell, "/") || hasPrefixed([]string{shell}, "/bin/", "/usr/", "/opt/homebrew/bin/", "/nix/store/")
	if !system || strings.Contains(shell, "..") || !listed("bash zsh sh", programName(shell)) || !listed("-c -lc", flag) {
		return command
	}
	if script, ok := unquoteWord(quoted); ok {
		return script
	}
	return command
}

// unquoteWord removes the shell's quoting from what must be a single word.
func unquoteWord(quoted string) (string, bool) {
	var word strings.Builder
	var quote byte
	for i := 0; i < len(quoted); i++ {
		switch c := quoted[i]; {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\n", c) >= 0:
			return "", false
		case c == '\\' && i+1 < len(quoted) && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", quoted[i+1]) >= 0):
			i++
			word.WriteByte(quoted[i])
		default:
			word.WriteByte(c)
		}
	}
	return word.String(), quote == 0
}
