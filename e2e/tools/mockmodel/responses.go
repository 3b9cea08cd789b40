package main

import "net/http"

// serveResponses answers a streaming OpenAI Responses request.
func serveResponses(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model string
		Tools []struct {
			Name  string
			Tools []struct{ Name string } // of a namespace
		}
		Input []struct {
			Type    string
			Role    string
			Content content
		}
	}
	if !decode(w, r, &req) {
		return
	}
	var c conversation
	for _, t := range req.Tools {
		c.offer(t.Name)
		for _, inner := range t.Tools {
			c.tools = append(c.tools, tool{namespace: t.Name, name: inner.Name})
		}
	}
	for _, item := range req.Input {
		switch {
		case item.Type == "function_call_output":
			c.toolResult()
		case item.Role == "user":
			for _, b := range item.Content {
				c.user(b.Text)
			}
		case item.Role == "assistant":
			c.modelText()
		}
	}
	rep := c.reply()
	if withheld(w, r, rep, openAIError) {
		return
	}

	item := object{
		"type": "message", "id": newID("msg"), "role": "assistant", "status": "completed",
		"content": []object{{"type": "output_text", "text": rep.text, "annotations": []object{}}},
	}
	if rep.callsTool() {
		item = object{
			"type": "function_call", "id": newID("fc"), "call_id": newID("call"), "status": "completed",
			"name": rep.tool.name, "arguments": encode(rep.args),
		}
		if rep.tool.namespace != "" {
			item["namespace"] = rep.tool.namespace
		}
	}
	id := newID("resp")
	s := newStream(w)
	s.event("response.created", object{"response": object{"id": id, "model": req.Model, "status": "in_progress"}})
	s.event("response.output_item.done", object{"output_index": 0, "item": item})
	status := rep.stop("completed", "incomplete", "incomplete")
	s.event("response."+status, object{"response": object{
		"id": id, "model": req.Model, "status": status, "output": []object{item},
		"incomplete_details": object{"reason": rep.stop("", "max_output_tokens", "content_filter")},
		"usage": object{
			"input_tokens": inputTokens, "output_tokens": outputTokens,
			"total_tokens": inputTokens + outputTokens,
		},
	}})
}

// openAIError is the error body shared by Responses and Chat Completions.
func openAIError(status int, message string) object {
	kind := "server_error"
	switch {
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_exceeded"
	case status < 500:
		kind = "invalid_request_error"
	}
	return object{"error": object{"type": kind, "code": kind, "message": message}}
}
