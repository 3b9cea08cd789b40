package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/belay-cli/belay/internal/cli"
)

func writeManPages(dir string, pages []cli.Page) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, page := range pages {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write([]byte(manPage(page, pages)))
		if err = cmp.Or(err, packer.Close()); err == nil {
			err = os.WriteFile(filepath.Join(dir, slug(page)+".1.gz"), packed.Bytes(), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func manPage(page cli.Page, all []cli.Page) string {
	var b strings.Builder
	verbatim := func(text string) { fmt.Fprintf(&b, ".nf\n%s\n.fi\n", roff(text)) }
	fmt.Fprintf(&b, ".TH %s 1 \"\" belay \"belay manual\"\n.SH NAME\n%s \\- %s\n", strings.ToUpper(slug(page)), slug(page), roff(page.Summary))
	fmt.Fprintf(&b, ".SH SYNOPSIS\n.na\n%s\n.ad\n", strings.ReplaceAll(roff(page.Usage), "\n", "\n.br\n"))
	b.WriteString(".SH DESCRIPTION\n")
	for i, part := range blocks(page.Description) {
		if i > 0 {
			b.WriteString(".PP\n")
		}
		if part.verbatim {
			verbatim(part.text)
		} else {
			b.WriteString(roff(part.text) + "\n")
		}
	}
	heading := ".SH COMMANDS\n"
	for _, sub := range all {
		if strings.HasPrefix(sub.Name, page.Name+" ") {
			fmt.Fprintf(&b, "%s.TP\n.BR %s (1)\n%s\n", heading, roff(slug(sub)), roff(sub.Summary))
			heading = ""
		}
	}
	heading = ".SH OPTIONS\n"
	for _, o := range options(page) {
		fmt.Fprintf(&b, "%s.TP\n\\fB%s\\fR\n%s\n", heading, roff(o.spelling), roff(o.meaning))
		heading = ""
	}
	b.WriteString(".SH EXAMPLES\n")
	verbatim(page.Examples)
	if page.Name != all[0].Name {
		b.WriteString(".SH SEE ALSO\n.BR belay (1),\nwhich lists the options of every command.\n")
	}
	return b.String()
}

// roff escapes text so that it can be pasted from the page into a shell.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	return strings.TrimPrefix(strings.ReplaceAll("\n"+text, "\n.", "\n\\&."), "\n")
}
