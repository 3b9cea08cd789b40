package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-cli/belay/internal/proc"
)

// A Process is a running built-in agent. It is recognised by its command line,
// which is enough to show it and never enough to signal it.
type Process struct {
	proc.Info
	Agent string
	Args  []string
}

// asProcess recognises the agent itself, and not a wrapper that waits for it.
func asProcess(info proc.Info) (Process, bool) {
	args := proc.Args(info.Pid)
	name, own := locate(args)
	if name == "" || info.Dead {
		return Process{}, false
	}
	isWrapper := func(word string) bool {
		_, ok := wrapperOf(programName(word))
		return ok && !listed("node nodejs", programName(word))
	}
	return Process{info, name, args}, !slices.ContainsFunc(args[:own], isWrapper)
}

// Processes lists the agents that run on this machine. A launcher and the child
// that does its work count once, as the launcher.
func Processes() ([]Process, error) {
	all, err := proc.All()
	if err != nil {
		return nil, err
	}
	var found []Process
	names := map[int]string{}
	for _, info := range all {
		if p, ok := asProcess(info); ok {
			found, names[p.Pid] = append(found, p), p.Agent
		}
	}
	found = slices.DeleteFunc(found, func(p Process) bool { return names[p.Parent] == p.Agent })
	slices.SortFunc(found, func(a, b Process) int { return cmp.Compare(a.Pid, b.Pid) })
	return found, nil
}

// Above lists the agents among pid and its ancestors below the process top,
// innermost first, counting as [Processes] does.
func Above(pid, top int) []Process {
	var found []Process
	for pid > 0 && pid != top {
		info, err := proc.Stat(pid)
		if err != nil {
			break
		}
		if p, ok := asProcess(info); ok {
			if last := len(found) - 1; last >= 0 && found[last].Parent == pid && found[last].Agent == p.Agent {
				found = found[:last]
			}
			found = append(found, p)
		}
		pid = info.Parent
	}
	return found
}

// Headless reports whether argv starts a built-in agent that will never wait for
// a person at a terminal.
func Headless(argv []string) bool {
	name, _, args := split(argv)
	p, _ := profileOf(name)
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return listed(p.headless+" "+p.resume.protocol, flag)
	})
}

// Unprompted reports whether argv is certain to give a built-in agent nothing to
// do until a person types.
func Unprompted(argv []string) bool {
	name, _, args := split(argv)
	p, ok := profileOf(name)
	if !ok {
		return false
	}
	rules := p.resume
	rules.switches += " --continue " + noDaemon
	rules.valued += " " + rules.args(Saved{})[0]
	return len(rules.keep(args)) == len(args)
}
