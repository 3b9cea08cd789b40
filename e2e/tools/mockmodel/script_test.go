package main

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestReply(t *testing.T) {
	plan := filepath.Join(t.TempDir(), "plan")
	if err := os.WriteFile(plan, []byte("one\ntwo\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	shell, start := tool{name: "bash"}, tool{namespace: "mcp__belay", name: "start"}
	for _, tt := range []struct {
		prompt  string
		results int
		want    reply
	}{
		{"hello", 0, reply{text: "ok"}},
		{"RUN: ls", 0, reply{tool: shell, args: object{"command": "ls"}}},
		{"RUN: ls", 1, reply{text: "done"}},
		{"RUN: ls\nSAY: the last one counts", 0, reply{text: "the last one counts"}},
		{`SAY: "one\ntwo"`, 0, reply{text: "one\ntwo"}},
		{"SAYFILE: " + plan, 0, reply{text: "one\ntwo\n"}},
		{`CALL: belay_start {"name": "web"}`, 0, reply{tool: start, args: object{"name": "web"}}},
		{"CALL: tart", 0, reply{text: "no tool tart among [bash mcp__belay__start]"}},
		{"RUN: ls\nTHEN HANG", 1, reply{hang: true}},
		{"RUN: ls\nTHEN RUN: pwd\nTHEN FAIL: 429", 2, reply{status: 429}},
	} {
		c := conversation{tools: []tool{shell, start}}
		c.user(tt.prompt)
		for range tt.results {
			c.toolResult()
		}
		if got := c.reply(); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%q after %d results: got %+v, want %+v", tt.prompt, tt.results, got, tt.want)
		}
	}
}
