package main

import (
	"fmt"
	"strings"

	"github.com/belay-cli/belay/internal/cli"
)

func markdown(pages []cli.Page) string {
	var b strings.Builder
	b.WriteString("# Commands\n\n<!-- Made from the commands' help by `go generate ./tools/manual`. Edit that, not this. -->\n\n")
	b.WriteString("`belay help COMMAND` prints the same text.\n\n| Group | Command | Does |\n| --- | --- | --- |\n")
	root, commands := pages[0], pages[1:]
	for i, page := range commands {
		group := page.Group
		if i > 0 && commands[i-1].Group == group {
			group = ""
		}
		fmt.Fprintf(&b, "| %s | [`%s`](#%s) | %s |\n", group, strings.TrimPrefix(page.Name, root.Name+" "), slug(page), cell(prose(page.Summary)))
	}
	b.WriteString("\n## Flags of every command\n")
	writeOptions(&b, root)
	for _, page := range commands {
		fmt.Fprintf(&b, "\n## %s\n\n```\n%s\n```\n", page.Name, page.Usage)
		for _, part := range blocks(page.Description) {
			if part.verbatim {
				fmt.Fprintf(&b, "\n```\n%s\n```\n", part.text)
			} else {
				fmt.Fprintf(&b, "\n%s\n", prose(part.text))
			}
		}
		writeOptions(&b, page)
		fmt.Fprintf(&b, "\n```sh\n%s\n```\n", page.Examples)
	}
	return b.String()
}

func writeOptions(b *strings.Builder, page cli.Page) {
	for i, o := range options(page) {
		if i == 0 {
			b.WriteString("\n| Flag | Meaning |\n| --- | --- |\n")
		}
		fmt.Fprintf(b, "| `%s` | %s |\n", cell(o.spelling), cell(prose(o.meaning)))
	}
}

// prose keeps help's plain text plain, and its `code` code.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func cell(text string) string { return strings.NewReplacer("|", `\|`, "\n", " ").Replace(text) }
