package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

const (
	// acpAuthRequired is the error code with which an agent asks for a login.
	acpAuthRequired = -32000
	// The notifications that opencode_report.js sends.
	acpUsageMethod = "_belay/usage"
	acpErrorMethod = "_belay/error"
	// notACommand goes before a prompt that the agent took for a command it lacks.
	notACommand = "The message follows.\n\n"
)

// acpAdapter runs any agent that speaks the Agent Client Protocol.
func acpAdapter() adapter {
	return adapter{
		launch:  func(Request) (Launch, error) { return Launch{}, nil },
		dialect: func(c *Conversation) dialect { return newACP(c, c.req.Model) },
		caveat:  func(Environ) string { return "belay can refuse only what the agent asks about" },
		tokens:  true,
	}
}

// acpDialect speaks ACP with the SDK's messages but not over its connection,
// which hangs up on a line of 10 MiB or a burst of 1,024 updates.
type acpDialect struct {
	*rpcPeer
	c       *Conversation
	model   string        // to select once the session exists
	session acp.SessionId // "" until then, while a loaded session replays its history
	message strings.Builder
	calls   map[acp.ToolCallId]*acpCall
	priced  bool // the agent reports cost, so a configured price must not be added
	metered bool // acpUsageMethod has come, which replaces the agent's own figures
	// terse says that the agent may end a good turn without a last message.
	terse bool
	// estimates says that it counts tokens only when a turn ends, but after each
	// request gives the size of the conversation.
	estimates bool
	turn      acpProgress
}

// An acpProgress is what has been seen since the latest prompt.
type acpProgress struct {
	acted     bool  // it has said or done something
	cut       bool  // the model's last answer ran out of room
	status    int   // from acpErrorMethod
	size      int64 // of the conversation, in tokens
	estimated int64 // input tokens that are already counted
}

func newACP(c *Conversation, model string) *acpDialect {
	d := &acpDialect{c: c, model: model, terse: true, calls: map[acp.ToolCallId]*acpCall{}}
	d.rpcPeer = newRPCPeer(c.out, d)
	return d
}

func (d *acpDialect) open() {
	hello := acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		ClientInfo:      &acp.Implementation{Name: "belay", Version: "1"},
	}
	d.call(acp.AgentMethodInitialize, hello, func(result json.RawMessage, err *rpcError) {
		if err != nil {
			d.c.fail(acpVerdict(err, Errored))
			return
		}
		d.openSession(decode[acp.InitializeResponse](result).AgentCapabilities)
	})
}

func (d *acpDialect) openSession(can acp.AgentCapabilities) {
	id, dir, none := acp.SessionId(d.c.req.Resume.ID), d.c.req.Dir, []acp.McpServer{}
	opened := func(result json.RawMessage, err *rpcError) {
		switch {
		case err != nil && id != "":
			d.c.fail(acpVerdict(err, UnknownConversation))
		case err != nil:
			d.c.fail(acpVerdict(err, Errored))
		default:
			d.selectModel(cmp.Or(id, decode[acp.NewSessionResponse](result).SessionId))
		}
	}
	switch {
	case id == "":
		d.call(acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: dir, McpServers: none}, opened)
	case can.SessionCapabilities.Resume != nil:
		d.call(acp.AgentMethodSessionResume, acp.ResumeSessionRequest{SessionId: id, Cwd: dir, McpServers: none}, opened)
	case can.LoadSession:
		d.call(acp.AgentMethodSessionLoad, acp.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: none}, opened)
	default:
		d.c.fail(verdict{failure: UnknownConversation, reason: "it cannot continue a conversation"})
	}
}

func (d *acpDialect) selectModel(id acp.SessionId) {
	begin := func(_ json.RawMessage, err *rpcError) {
		if err != nil {
			v := acpVerdict(err, UnknownModel)
			v.reason = "cannot select the model " + d.model + ": " + v.reason
			d.c.fail(v)
			return
		}
		d.session = id
		d.c.opened(string(id))
		d.c.ready()
	}
	if d.model == "" {
		begin(nil, nil)
		return
	}
	option := acp.SetSessionConfigOptionValueId{SessionId: id, ConfigId: "model", Value: acp.SessionConfigValueId(d.model)}
	d.call(acp.AgentMethodSessionSetConfigOption, option, begin)
}

// acpVerdict classifies err; otherwise is what the failed call suggests.
func acpVerdict(err *rpcError, otherwise Failure) verdict {
	v := err.verdict()
	if v.failure == Errored {
		v.failure = otherwise
		if err.Code == acpAuthRequired {
			v.failure = NotLoggedIn
		}
	}
	return v
}

func (d *acpDialect) prompt(text string) {
	d.turn = acpProgress{}
	request := acp.PromptRequest{SessionId: d.session, Prompt: []acp.ContentBlock{acp.TextBlock(text)}}
	d.call(acp.AgentMethodSessionPrompt, request, func(result json.RawMessage, err *rpcError) {
		concluded := strings.TrimSpace(d.message.String()) != ""
		d.endMessage()
		clear(d.calls)
		if err != nil {
			err.Code = cmp.Or(d.turn.status, err.Code)
			d.c.endTurn(acpVerdict(err, Errored))
			return
		}
		response := decode[acp.PromptResponse](result)
		if u := response.Usage; u != nil && !d.metered {
			// The total also holds cached and thought tokens, which some agents
			// leave out of the input and the output.
			input := max(u.InputTokens, u.TotalTokens-u.OutputTokens-orZero(u.ThoughtTokens))
			d.c.used(Usage{Input: max(0, input-d.turn.estimated), Output: u.OutputTokens + orZero(u.ThoughtTokens), Priced: d.priced})
		}
		// OpenCode drops a prompt such as "/health is down", and calls that a turn.
		if response.StopReason == acp.StopReasonEndTurn && !d.turn.acted && strings.HasPrefix(strings.TrimSpace(text), "/") {
			d.prompt(notACommand + text)
			return
		}
		d.c.endTurn(d.verdict(response.StopReason, concluded))
	})
}

func (d *acpDialect) verdict(reason acp.StopReason, concluded bool) verdict {
	switch {
	case reason == acp.StopReasonCancelled:
		return cancelled
	case reason != acp.StopReasonEndTurn:
		return verdict{failure: Errored, reason: "it stopped early: " + cmp.Or(string(reason), "no reason given")}
	case d.turn.cut:
		return cutOff
	case !concluded && !d.terse:
		return verdict{failure: Errored, reason: "the model's last answer was empty or malformed"}
	}
	return verdict{}
}

func (d *acpDialect) steer(string) bool { return false }

func (d *acpDialect) cancel() {
	if d.session != "" {
		d.notify(acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: d.session})
	}
}

func (d *acpDialect) notified(method string, params json.RawMessage) {
	switch {
	case method == acpUsageMethod:
		d.metered, d.turn.cut = true, decode[struct{ Reason string }](params).Reason == "length"
		d.c.used(decode[Usage](params))
	case method == acpErrorMethod:
		d.turn.status = decode[struct{ Status int }](params).Status
	case method == acp.ClientMethodSessionUpdate && d.session != "":
		d.updated(params)
	}
}

func (d *acpDialect) updated(params json.RawMessage) {
	switch update := decode[acp.SessionNotification](params).Update; {
	case update.AgentMessageChunk != nil:
		d.turn.acted = true
		// Gemini CLI begins a message again when the model's stream breaks.
		if decode[struct {
			Update struct {
				Meta struct{ Reset bool } `json:"_meta"`
			}
		}](params).Update.Meta.Reset {
			d.message.Reset()
		}
		if text := update.AgentMessageChunk.Content.Text; text != nil && d.message.Len() <= maxMessage {
			d.message.WriteString(text.Text)
		}
	case update.ToolCall != nil, update.ToolCallUpdate != nil:
		// A call and an update of it have the same members.
		d.toolChanged(decode[struct{ Update acp.ToolCallUpdate }](params).Update)
	case update.UsageUpdate != nil && d.estimates:
		d.estimate(update.UsageUpdate.Used)
	case update.UsageUpdate != nil:
		if cost := update.UsageUpdate.Cost; cost != nil && cost.Currency == "USD" && cost.Amount > 0 && !d.metered {
			d.priced = true
			d.c.used(Usage{Cost: d.c.newCost(cost.Amount), Priced: true})
		}
	}
}

// estimate counts what a request is sure to have read: the conversation as the one
// before left it. A budget then holds in mid-turn, and a killed turn is not free.
func (d *acpDialect) estimate(size int64) {
	read := min(d.turn.size, size) // it shrinks when it is compacted
	d.turn.size, d.turn.estimated = size, d.turn.estimated+read
	d.c.used(Usage{Input: read})
}

// endMessage reports the chunks so far as one message.
func (d *acpDialect) endMessage() {
	d.c.said(d.message.String())
	d.message.Reset()
}

func (d *acpDialect) requested(method string, params json.RawMessage, respond func(any)) bool {
	if method != acp.ClientMethodSessionRequestPermission {
		return false
	}
	request := decode[acp.RequestPermissionRequest](params)
	tool := d.track(request.ToolCall).tool()
	d.c.called(tool)
	d.c.askPermission(tool, func(allowed bool, _ string) bool {
		// Never an "always" option, after which the agent would stop asking.
		want := acp.PermissionOptionKindRejectOnce
		if allowed {
			want = acp.PermissionOptionKindAllowOnce
		}
		outcome := acp.NewRequestPermissionOutcomeCancelled()
		if i := slices.IndexFunc(request.Options, func(o acp.PermissionOption) bool { return o.Kind == want }); i >= 0 {
			outcome = acp.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)
		}
		respond(acp.RequestPermissionResponse{Outcome: outcome})
		return false
	})
	return true
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		return *p
	}
	return v
}
