// Manual writes belay's reference from the commands' own help.
//
//	go run ./tools/manual markdown FILE    the command reference
//	go run ./tools/manual man DIR          a gzipped man page for each command
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/belay-cli/belay/internal/cli"
)

//go:generate go run . markdown ../../docs/commands.md

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "markdown":
		err = os.WriteFile(args[1], []byte(markdown(cli.Manual())), 0o644)
	case len(args) == 2 && args[0] == "man":
		err = writeManPages(args[1], cli.Manual())
	default:
		err = fmt.Errorf("usage: %s (markdown FILE | man DIR)", os.Args[0])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// An option is a flag as a manual shows it.
type option struct{ spelling, meaning string }

func options(page cli.Page) (all []option) {
	page.Flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		spelling := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + ", " + spelling
		}
		switch flag.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			meaning += " (default " + flag.DefValue + ")"
		}
		all = append(all, option{spelling, meaning})
	})
	return all
}

func slug(page cli.Page) string { return strings.ReplaceAll(page.Name, " ", "-") }

// A block is a paragraph of a description, or lines that are laid out by indentation.
type block struct {
	text     string
	verbatim bool
}

func blocks(description string) (all []block) {
	joins := false
	for line := range strings.Lines(description) {
		verbatim := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		switch last := len(all) - 1; {
		case strings.TrimSpace(line) == "":
			joins = false
		case joins && all[last].verbatim == verbatim:
			all[last].text += "\n" + strings.TrimRight(line, "\n")
		default:
			all, joins = append(all, block{strings.TrimRight(line, "\n"), verbatim}), true
		}
	}
	return all
}
