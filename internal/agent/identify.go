package agent

import (
	"path"
	"slices"
	"strings"
)

// Identify names the built-in agent that a command line starts, or returns "".
// It sees through paths, wrappers such as env and nice, package runners such as
// npx, and a script given to node. It reads nothing but argv.
func Identify(argv []string) string {
	name, _ := locate(argv)
	return name
}

// locate returns the agent's name and the index of its first own argument.
func locate(argv []string) (name string, args int) {
	for i := 0; i < len(argv); {
		if name := named(argv[i]); name != "" {
			return name, i + 1
		}
		skip := wrapperLength(argv[i:])
		if skip == 0 {
			break
		}
		i += skip
	}
	return "", 0
}

// named recognises an agent's program, its npm package, or its entry script.
func named(word string) string {
	word = strings.ReplaceAll(strings.TrimPrefix(word, "npm:"), `\`, "/")
	if at := strings.LastIndexByte(word, '@'); at > 0 && !strings.Contains(word[at:], "/") {
		word = word[:at] // a version
	}
	program := programName(word)
	if Known(program) {
		return program
	}
	if !strings.ContainsAny(word, "/-") {
		return ""
	}
	for _, p := range profiles() {
		for _, pkg := range p.packages {
			inside := strings.Contains(word, "node_modules/"+pkg+"/")
			if word == pkg || inside && (program == "cli" || program == "index") {
				return p.name
			}
		}
	}
	if strings.Contains(word, "/claude/versions/") { // where Claude Code's own installer puts it
		return Claude
	}
	return ""
}

// programName is the last element of a path without the extension of a program
// or script, in lower case.
func programName(word string) string {
	base := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	switch ext := path.Ext(base); ext {
	case ".exe", ".cmd", ".bat", ".ps1", ".js", ".mjs", ".cjs":
		return strings.TrimSuffix(base, ext)
	}
	return base
}

// A wrapper is a program that runs the command which follows its own arguments.
type wrapper struct {
	verbs    string // one of these must come first, if there are any
	valued   string // flags that take the next word
	operands int    // words between the flags and the command
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "env":
		return wrapper{valued: "-u --unset -C --chdir"}, true
	case "nice", "ionice":
		return wrapper{valued: "-n -c"}, true
	case "nohup", "setsid", "time", "stdbuf", "caffeinate":
		return wrapper{}, true
	case "timeout":
		return wrapper{valued: "-s --signal -k --kill-after", operands: 1}, true
	case "npx", "bunx", "pnpx":
		return wrapper{valued: "-p --package --registry --cache --prefix"}, true
	case "npm":
		return wrapper{verbs: "exec x", valued: "--package --registry --cache --prefix"}, true
	case "pnpm", "yarn":
		return wrapper{verbs: "dlx exec", valued: "-p --package"}, true
	case "bun":
		return wrapper{verbs: "x run", valued: "-p --package"}, true
	case "node", "nodejs":
		return wrapper{valued: "-r --require --import -e --eval -p --print"}, true
	}
	return wrapper{}, false
}

// wrapperLength counts the words of argv that belong to a leading wrapper.
func wrapperLength(argv []string) int {
	w, ok := wrapperOf(programName(argv[0]))
	if !ok {
		return 0
	}
	needVerb := w.verbs != ""
	for i := 1; i < len(argv); i++ {
		switch word := argv[i]; {
		case listed(w.valued, word):
			i++
		case strings.HasPrefix(word, "-"), strings.Contains(word, "="):
		case needVerb && !listed(w.verbs, word):
			return 0
		case needVerb:
			needVerb = false
		default:
			return i + w.operands
		}
	}
	return 0
}

// listed reports whether word is one of the space-separated words in list.
func listed(list, word string) bool {
	return slices.Contains(strings.Fields(list), word)
}

// withArguments returns launcher followed by args. npm keeps flags for itself
// unless "--" precedes them.
func withArguments(launcher, args []string) []string {
	isNpm := func(word string) bool { return programName(word) == "npm" }
	if slices.ContainsFunc(launcher, isNpm) && !slices.Contains(launcher, "--") {
		return slices.Concat(launcher, []string{"--"}, args)
	}
	return slices.Concat(launcher, args)
}

// split divides an agent's command line into the words that start the agent and
// the agent's own arguments.
func split(argv []string) (name string, launcher, args []string) {
	name, i := locate(argv)
	launcher, args = argv[:i], argv[i:]
	if len(args) > 0 && args[0] == "--" && len(withArguments(launcher, nil)) > i {
		args = args[1:] // npm's separator, which withArguments puts back
	}
	return name, launcher, args
}
