package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Failure is why an agent's run did not succeed.
type Failure string

// The failures. The zero value means success.
const (
	Crashed             Failure = "crashed" // the process ended before its work did
	Errored             Failure = "error"   // the agent or its model reported one
	Cancelled           Failure = "cancelled"
	RateLimited         Failure = "rate_limit"
	NotLoggedIn         Failure = "login"
	OutOfBudget         Failure = "budget" // Request.Budget, or the account's credit
	UnknownModel        Failure = "unknown_model"
	UnknownConversation Failure = "unknown_conversation" // try again without Request.Resume
)

// Exit is how the agent's process ended.
type Exit struct {
	Code    int
	Stderr  string // its last few kilobytes
	Stopped bool   // the caller ended it, so Code says nothing
}

// An Outcome is the verdict on one run of an agent.
type Outcome struct {
	Failure    Failure       // "" for success
	Reason     string        // for a failure, in the agent's words where it gave any
	RetryAfter time.Duration // for RateLimited, if the agent said
	Summary    string        // the agent's last message
	Resume     Resume
}

// A verdict is how a turn ended. The zero value is success.
type verdict struct {
	failure    Failure
	reason     string
	retryAfter time.Duration
}

var (
	cancelled = verdict{failure: Cancelled, reason: "its turn was cancelled"}
	cutOff    = verdict{failure: Errored, reason: "the model's answer was cut off"}
)

// until adds to a rate limit the time at which it is lifted, if that is ahead.
func (v verdict) until(lifted time.Time) verdict {
	if v.failure == RateLimited {
		v.retryAfter = max(v.retryAfter, time.Until(lifted))
	}
	return v
}

// judge weighs the stream and the exit together: some agents exit 0 after a
// model's error, and some exit 1 when they are closed after good work. last is
// nil if the agent never finished.
func judge(last *verdict, exit Exit) verdict {
	if last != nil && (last.failure != "" || exit.Code == 0 || exit.Stopped) {
		return *last
	}
	if exit.Stopped {
		return verdict{failure: Cancelled, reason: "it was stopped before it finished"}
	}
	said := lastLines(exit.Stderr, 5)
	v := classify(0, said)
	if v.failure == Errored {
		v.failure, v.reason = Crashed, fmt.Sprintf("it exited with status %d", exit.Code)
		if last == nil {
			v.reason += " before it finished"
		}
		if said != "" {
			v.reason += ": " + said
		}
	}
	return v
}

type symptom struct {
	failure Failure
	pattern *regexp.Regexp
}

// symptoms are tried in order: an empty account also answers 429.
var symptoms = sync.OnceValue(func() []symptom {
	const status = `(^|\b(status|code|error|http)\W{0,4})`
	is := func(f Failure, pattern string) symptom { return symptom{f, regexp.MustCompile(`(?im)` + pattern)} }
	return []symptom{
		is(OutOfBudget, status+`402\b|credit balance|insufficient.(quota|credits|funds|balance)|billing.error`),
		is(RateLimited, status+`(429|529)\b|(^|[\s"(])rate.?limit|too many requests|usage.?limit|hit your \w* ?limit|resource.exhausted|quota exceeded|overloaded`),
		is(NotLoggedIn, status+`401\b|unauthori[sz]ed|unauthenticated|authentication.(required|failed|error)|not (logged|signed) in|\s/login\b|`+
			`(invalid|incorrect|missing|no) api.key|api.key (is )?(not valid|missing)|token (has )?expired|missing environment variable`),
		is(UnknownConversation, `no (conversation|session|rollout) found|(session|thread)\b.{0,60} not found|invalid session`),
		is(UnknownModel, `model.?not.?found|(unknown|invalid|unsupported) model|issue with the selected model|requested entity was not found|\bmodel(:? |s/).{0,80}(not found|does not exist|is not supported)`),
	}
})

var retryHint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:retry|try again)[ -](?:in|after):? (\d+(?:\.\d+)?) ?(ms|s|m|h)?`)
})

// classify names an error from its HTTP status, if known, and its words.
func classify(status int, message string) verdict {
	v := verdict{failure: Errored, reason: head(cmp.Or(strings.TrimSpace(message), "it gave no reason"), maxReason)}
	evidence := fmt.Sprintf("status %d\n%s", status, v.reason)
	for _, s := range symptoms() {
		if s.pattern.MatchString(evidence) {
			v.failure = s.failure
			break
		}
	}
	if m := retryHint().FindStringSubmatch(v.reason); m != nil && v.failure == RateLimited {
		v.retryAfter, _ = time.ParseDuration(m[1] + cmp.Or(strings.ToLower(m[2]), "s")) // 0 means unknown
	}
	if start := strings.IndexByte(v.reason, '{'); start >= 0 { // an API's own answer
		body := decode[struct {
			Message string
			Error   struct{ Message string }
		}]([]byte(v.reason[start:]))
		if words := cmp.Or(body.Error.Message, body.Message); words != "" {
			v.reason = v.reason[:start] + words
		}
	}
	if status != 0 && !strings.Contains(v.reason, strconv.Itoa(status)) {
		v.reason += fmt.Sprintf(" (status %d)", status)
	}
	return v
}
