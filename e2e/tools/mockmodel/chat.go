package main

import (
	"net/http"
	"time"
)

// serveChat answers a streaming OpenAI Chat Completions request.
func serveChat(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model    string
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role    string
			Content content
		}
	}
	if !decode(w, r, &req) {
		return
	}
	var c conversation
	for _, t := range req.Tools {
		c.offer(t.Function.Name)
	}
	for _, m := range req.Messages {
		switch m.Role {
		case "tool":
			c.toolResult()
		case "user":
			for _, b := range m.Content {
				c.user(b.Text)
			}
		case "assistant":
			c.modelText()
		}
	}
	rep := c.reply()
	if withheld(w, r, rep, openAIError) {
		return
	}

	finish := rep.stop("stop", "length", "content_filter")
	delta := object{"role": "assistant", "content": rep.text}
	if rep.callsTool() {
		finish = "tool_calls"
		delta = object{"role": "assistant", "tool_calls": []object{{
			"index": 0, "id": newID("call"), "type": "function",
			"function": object{"name": rep.tool.name, "arguments": encode(rep.args)},
		}}}
	}
	chunk := object{
		"id": newID("chatcmpl"), "object": "chat.completion.chunk",
		"created": time.Now().Unix(), "model": req.Model,
	}
	s := newStream(w)
	chunk["choices"] = []object{{"index": 0, "delta": delta}}
	s.data(encode(chunk))
	chunk["choices"] = []object{{"index": 0, "delta": object{}, "finish_reason": finish}}
	chunk["usage"] = object{
		"prompt_tokens": inputTokens, "completion_tokens": outputTokens,
		"total_tokens": inputTokens + outputTokens,
	}
	s.data(encode(chunk))
	s.data("[DONE]")
}
