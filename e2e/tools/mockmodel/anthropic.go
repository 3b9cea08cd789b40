package main

import "net/http"

// serveAnthropic answers an Anthropic Messages request.
func serveAnthropic(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model    string
		Stream   bool
		Tools    []struct{ Name string }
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
		c.offer(t.Name)
	}
	for _, m := range req.Messages {
		for _, b := range m.Content {
			switch {
			case b.Type == "tool_result":
				c.toolResult()
			case b.Type == "text" && m.Role == "user":
				c.user(b.Text)
			case b.Type == "text" && m.Role == "assistant":
				c.modelText()
			}
		}
	}
	rep := c.reply()
	if withheld(w, r, rep, anthropicError) {
		return
	}

	stop := rep.stop("end_turn", "max_tokens", "refusal")
	whole := object{"type": "text", "text": rep.text}
	start := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": rep.text}
	if rep.callsTool() {
		id := newID("toolu")
		stop = "tool_use"
		whole = object{"type": "tool_use", "id": id, "name": rep.tool.name, "input": rep.args}
		start = object{"type": "tool_use", "id": id, "name": rep.tool.name, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(rep.args)}
	}
	message := func(blocks []object, stop any, output int) object {
		return object{
			"id": newID("msg"), "type": "message", "role": "assistant", "model": req.Model,
			"content": blocks, "stop_reason": stop, "stop_sequence": nil,
			"usage": object{"input_tokens": inputTokens, "output_tokens": output},
		}
	}
	if !req.Stream {
		writeJSON(w, http.StatusOK, message([]object{whole}, stop, outputTokens))
		return
	}
	s := newStream(w)
	s.event("message_start", object{"message": message([]object{}, nil, 0)})
	s.event("content_block_start", object{"index": 0, "content_block": start})
	s.event("content_block_delta", object{"index": 0, "delta": delta})
	s.event("content_block_stop", object{"index": 0})
	s.event("message_delta", object{
		"delta": object{"stop_reason": stop, "stop_sequence": nil},
		"usage": object{"output_tokens": outputTokens},
	})
	s.event("message_stop", object{})
}

func anthropicError(status int, message string) object {
	kind := "api_error"
	switch {
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status < 500:
		kind = "invalid_request_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}
