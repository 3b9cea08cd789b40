package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A Page is one command's help, for the manuals that tools/manual writes.
type Page struct {
	Name        string // "belay queue add"
	Group       string // its heading on the first screen of help
	Summary     string
	Description string
	Usage       string
	Examples    string
	Flags       *pflag.FlagSet
}

// Manual returns belay's own page, and then every command's in the order of help.
func Manual() []Page {
	root := newRoot(newConsole(), nil)
	pages := []Page{pageOf(root, "")}
	for group, members := range groupedCommands(root) {
		for _, cmd := range members {
			pages = appendPages(pages, cmd, group)
		}
	}
	return pages
}

func appendPages(pages []Page, cmd *cobra.Command, group string) []Page {
	if !cmd.IsAvailableCommand() {
		return pages
	}
	pages = append(pages, pageOf(cmd, group))
	for _, sub := range cmd.Commands() {
		pages = appendPages(pages, sub, group)
	}
	return pages
}

func pageOf(cmd *cobra.Command, group string) Page {
	return Page{
		Name: cmd.CommandPath(), Group: group, Summary: cmd.Short,
		Description: strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")),
		Usage:       usage(cmd), Examples: strings.TrimSpace(cmd.Example), Flags: cmd.LocalFlags(),
	}
}
