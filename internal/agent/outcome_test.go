package agent

import (
	"testing"
	"time"
)

func TestClassify(t *testing.T) {
	for message, want := range map[string]Failure{
		"exceeded retry limit, last status: 429 Too Many Requests":    RateLimited,
		"You've hit your limit · resets 3pm":                          RateLimited,
		`{"error":{"status":"RESOURCE_EXHAUSTED"}}`:                   RateLimited,
		`429: {"code":"insufficient_quota"}`:                          OutOfBudget,
		"Credit balance is too low":                                   OutOfBudget,
		"Not logged in · Please run /login":                           NotLoggedIn,
		"Missing environment variable: `OPENAI_API_KEY`.":             NotLoggedIn,
		"The model `gpt-9` does not exist":                            UnknownModel,
		"No session found matching 'x'":                               UnknownConversation,
		"panic at main.go:429, after 401 steps":                       Errored,
		`File "app/models.py", line 3: fixture not found`:             Errored,
		"FAIL src/login/form_test.go, see pkg/ratelimit/ratelimit.go": Errored,
	} {
		same(t, message, classify(0, message).failure, want)
	}
	same(t, "wait", classify(429, "Please try again in 1.5s.").retryAfter, 1500*time.Millisecond)
	same(t, "reason", classify(400, `{"error":{"message":"too long"}}`).reason, "too long (status 400)")
}

func TestJudgeWeighsStreamAndExit(t *testing.T) {
	for what, tt := range map[string]struct {
		last *verdict
		exit Exit
		want Failure
	}{
		"finished":                 {&verdict{}, Exit{}, ""},
		"finished, then hung":      {&verdict{}, Exit{Code: 143, Stopped: true}, ""},
		"finished, then crashed":   {&verdict{}, Exit{Code: 139}, Crashed},
		"failed with status 0":     {&verdict{failure: Errored}, Exit{}, Errored},
		"exited 0 in mid-turn":     {nil, Exit{}, Crashed},
		"stopped in mid-turn":      {nil, Exit{Stopped: true}, Cancelled},
		"explained only on stderr": {nil, Exit{Code: 1, Stderr: "Invalid API key"}, NotLoggedIn},
	} {
		same(t, what, judge(tt.last, tt.exit).failure, tt.want)
	}
}
