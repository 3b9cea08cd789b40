package agent

import "encoding/json"

// The ids of belay's questions about cost.
const (
	claudeOpeningCost = "opening-cost"
	claudeRunningCost = "running-cost"
)

// askCost asks what the conversation has cost, which the stream says only when a
// turn ends: too late for a budget that several agents share. A version without
// this request answers with an error. Only the opening one holds up later input.
func (d *claudeDialect) askCost(id string) {
	d.askedCost = true
	request := object{"subtype": "get_usage", "skip_behaviors": true, "detached": id == claudeRunningCost}
	d.c.out.send(object{"type": "control_request", "request_id": id, "request": request})
}

func (d *claudeDialect) toldCost(data []byte) {
	answer := decode[struct {
		Response struct {
			ID       string `json:"request_id"`
			Response struct {
				Session struct {
					Total *float64 `json:"total_cost_usd"`
				}
			}
		}
	}](data).Response
	total := answer.Response.Session.Total
	if answer.ID != claudeOpeningCost && answer.ID != claudeRunningCost || total == nil {
		return
	}
	switch d.askedCost = false; {
	case *total > d.c.resume.Counted.Cost:
		d.c.used(Usage{Cost: d.c.newCost(*total), Priced: true})
	case answer.ID == claudeOpeningCost: // it was killed, and goes on from the total that it last saved
		d.c.resume.Counted.Cost = *total
	}
}

func (d *claudeDialect) controlRequest(data []byte) {
	line := decode[struct {
		ID      string `json:"request_id"`
		Request struct {
			Subtype   string
			ToolName  string `json:"tool_name"`
			ToolUseID string `json:"tool_use_id"`
			Input     json.RawMessage
		}
	}](data)
	respond := func(response object) {
		response["request_id"] = line.ID
		d.c.out.send(object{"type": "control_response", "response": response})
	}
	decide := func(decision object) { respond(object{"subtype": "success", "response": decision}) }
	switch request := line.Request; {
	case request.Subtype != "can_use_tool":
		respond(object{"subtype": "error", "error": "belay does not offer " + request.Subtype})
	case request.ToolName == "AskUserQuestion":
		d.askUser(request.Input, decide)
	default:
		d.c.askPermission(namedTool(request.ToolUseID, request.ToolName, request.Input), func(allowed bool, reason string) bool {
			if allowed {
				decide(object{"behavior": "allow", "updatedInput": request.Input})
			} else {
				decide(object{"behavior": "deny", "message": reason})
			}
			return true
		})
	}
}

// askUser answers the AskUserQuestion tool, by adding the answers to its input.
func (d *claudeDialect) askUser(input json.RawMessage, decide func(object)) {
	questions := decode[struct{ Questions json.RawMessage }](input).Questions
	choices := decode[[]choice](questions)
	d.c.askAll(choices, func(answers []string) {
		byQuestion := object{}
		for i, answer := range answers {
			byQuestion[choices[i].Question] = answer
		}
		decide(object{"behavior": "allow", "updatedInput": object{"questions": questions, "answers": byQuestion}})
	})
}
