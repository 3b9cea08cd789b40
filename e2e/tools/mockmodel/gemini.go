package main

import "net/http"

// serveGemini answers a Gemini generateContent request, streamed or not.
func serveGemini(w http.ResponseWriter, r *http.Request, streaming bool) {
	var req struct {
		Tools []struct {
			FunctionDeclarations []struct{ Name string }
		}
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct{}
			}
		}
	}
	if !decode(w, r, &req) {
		return
	}
	var c conversation
	for _, t := range req.Tools {
		for _, f := range t.FunctionDeclarations {
			c.offer(f.Name)
		}
	}
	for _, m := range req.Contents {
		for _, p := range m.Parts {
			switch {
			case p.FunctionResponse != nil:
				c.toolResult()
			case m.Role == "model":
				c.modelText()
			default:
				c.user(p.Text)
			}
		}
	}
	rep := c.reply()
	if withheld(w, r, rep, geminiError) {
		return
	}

	part := object{"text": rep.text}
	if rep.callsTool() {
		part = object{"functionCall": object{"name": rep.tool.name, "args": rep.args}}
	}
	answer := object{
		"responseId": newID("resp"),
		"candidates": []object{{
			"index": 0, "finishReason": rep.stop("STOP", "MAX_TOKENS", "SAFETY"),
			"content": object{"role": "model", "parts": []object{part}},
		}},
		"usageMetadata": object{
			"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens,
			"totalTokenCount": inputTokens + outputTokens,
		},
	}
	if streaming {
		newStream(w).data(encode(answer))
	} else {
		writeJSON(w, http.StatusOK, answer)
	}
}

func geminiError(status int, message string) object {
	kind := "INTERNAL"
	switch {
	case status == http.StatusUnauthorized:
		kind = "UNAUTHENTICATED"
	case status == http.StatusTooManyRequests:
		kind = "RESOURCE_EXHAUSTED"
	case status < 500:
		kind = "INVALID_ARGUMENT"
	}
	return object{"error": object{"code": status, "status": kind, "message": message}}
}
