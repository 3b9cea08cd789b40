package agent

import (
	"encoding/json"
	"strconv"
)

// An rpcPeer is the client's end of JSON-RPC, which ACP and Codex both use.
type rpcPeer struct {
	out     *outbox
	handler rpcHandler
	lastID  int
	waiting map[string]func(json.RawMessage, *rpcError)
}

// An rpcHandler receives what the agent sends unasked.
type rpcHandler interface {
	notified(method string, params json.RawMessage)
	// requested reports whether it knows the method, and then calls respond once.
	requested(method string, params json.RawMessage, respond func(result any)) bool
}

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// rpcMessage has no field of a fixed type that Codex, which bends the standard,
// could fill with another.
type rpcMessage struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

const rpcMethodNotFound = -32601

func newRPCPeer(out *outbox, handler rpcHandler) *rpcPeer {
	return &rpcPeer{out: out, handler: handler, waiting: map[string]func(json.RawMessage, *rpcError){}}
}

func (p *rpcPeer) send(m rpcMessage) {
	m.Version = "2.0"
	p.out.send(m)
}

func (p *rpcPeer) call(method string, params any, then func(result json.RawMessage, err *rpcError)) {
	p.lastID++
	id := strconv.Itoa(p.lastID)
	p.waiting[id] = then
	p.send(rpcMessage{ID: json.RawMessage(id), Method: method, Params: encode(params)})
}

func (p *rpcPeer) notify(method string, params any) {
	p.send(rpcMessage{Method: method, Params: encode(params)})
}

func (p *rpcPeer) receive(line []byte) {
	switch m := decode[rpcMessage](line); {
	case m.Method == "":
		if then, ok := p.waiting[string(m.ID)]; ok {
			delete(p.waiting, string(m.ID))
			then(m.Result, m.Error)
		}
	case m.ID == nil:
		p.handler.notified(m.Method, m.Params)
	default:
		respond := func(result any) { p.send(rpcMessage{ID: m.ID, Result: encode(result)}) }
		if !p.handler.requested(m.Method, m.Params, respond) {
			p.send(rpcMessage{ID: m.ID, Error: &rpcError{Code: rpcMethodNotFound, Message: "belay does not offer " + m.Method}})
		}
	}
}

// verdict classifies the error. Gemini puts the HTTP status in its code, and
// other agents put the cause in its data.
func (e *rpcError) verdict() verdict {
	message, status := e.Message, 0
	if len(e.Data) > 0 && string(e.Data) != "null" {
		message += " " + string(e.Data)
	}
	if e.Code >= 400 && e.Code < 600 {
		status = e.Code
	}
	return classify(status, message)
}
