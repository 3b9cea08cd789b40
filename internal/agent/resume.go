package agent

import (
	"slices"
	"strings"
)

// resumeRules say how to continue a conversation. Only the flags listed here are
// carried over, so that a prompt is never sent again, whatever a later version
// of the agent calls the flag that takes one.
type resumeRules struct {
	args     func(Saved) []string
	switches string // flags without a value
	valued   string // flags with one value
	lists    string // flags that take every word up to the next flag
	protocol string // words that mark a command line as driven by a program
}

// ResumeCommand returns the command line that continues saved at a terminal,
// given the one that began it. The way of starting the agent and its settings
// (model, permissions, extra folders) are kept; prompts and headless options are
// not. It returns nil if argv is no known agent. Pass the result to [Contain].
func ResumeCommand(argv []string, saved Saved) []string {
	name, launcher, args := split(argv)
	p, ok := profileOf(name)
	if !ok {
		return nil
	}
	rules := p.resume
	if slices.ContainsFunc(args, func(arg string) bool { return listed(rules.protocol, arg) }) {
		// A task's permission flags rely on belay answering, and name its files.
		rules = resumeRules{args: rules.args, valued: "--model"}
	}
	return withArguments(launcher, append(rules.args(saved), rules.keep(args)...))
}

func (r resumeRules) keep(args []string) []string {
	var kept []string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		flag, _, joined := strings.Cut(args[i], "=")
		end := i + 1
		switch {
		case listed(r.switches, flag), joined && listed(r.valued+" "+r.lists, flag):
		case listed(r.valued, flag) && end < len(args):
			end++
		case listed(r.lists, flag):
			for end < len(args) && !strings.HasPrefix(args[end], "-") {
				end++
			}
		default:
			continue
		}
		kept = append(kept, args[i:end]...)
		i = end - 1
	}
	return kept
}
