package cli

import (
	"cmp"
	"slices"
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
	root.InitDefaultCompletionCmd()
	pages, rest := []Page{pageOf(root, "")}, slices.Clone(root.Commands())
	for _, group := range helpGroups() {
		for _, name := range group.names {
			if i := slices.IndexFunc(rest, func(cmd *cobra.Command) bool { return cmd.Name() == name }); i >= 0 {
				pages, rest = appendPages(pages, rest[i], group.title), slices.Delete(rest, i, i+1)
			}
		}
	}
	for _, cmd := range rest {
		pages = appendPages(pages, cmd, "More")
	}
	return pages
}

func appendPages(pages []Page, cmd *cobra.Command, group string) []Page {
	if !cmd.IsAvailableCommand() {
		return pages
	}
	pages = append(pages, pageOf(cmd, group))
	if cmd.Name() != "completion" { // cobra's page for each shell says nothing of belay
		for _, sub := range cmd.Commands() {
			pages = appendPages(pages, sub, group)
		}
	}
	return pages
}

func pageOf(cmd *cobra.Command, group string) Page {
	return Page{
		Name: cmd.CommandPath(), Group: group, Summary: cmd.Short,
		Description: strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")),
		Usage:       usage(cmd), Examples: strings.TrimSpace(example(cmd)), Flags: cmd.LocalFlags(),
	}
}
