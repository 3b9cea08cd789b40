package main

import (
	"strings"
	"testing"

	"github.com/belay-cli/belay/internal/cli"
)

func TestEveryCommandAndFlagIsInBothManuals(t *testing.T) {
	pages := cli.Manual()
	reference, index := markdown(pages), manPage(pages[0], pages)
	for _, want := range []string{"## belay run\n", "## belay queue add\n", "`--isolate`", "`-C, --directory DIR`"} {
		if !strings.Contains(reference, want) {
			t.Errorf("the reference lacks %q", want)
		}
	}
	for _, page := range pages[1:] {
		if !strings.Contains(index, ".BR "+roff(slug(page))+" (1)") || !strings.Contains(reference, "(#"+slug(page)+")") {
			t.Errorf("%s is missing from an index", page.Name)
		}
		for _, o := range options(page) {
			if !strings.Contains(manPage(page, pages), roff(o.spelling)) {
				t.Errorf("the page of %s lacks %s", page.Name, o.spelling)
			}
		}
	}
}

func TestHelpStaysText(t *testing.T) {
	if got, want := roff(".belay.toml\n.x 'a' C-\\"), "\\&.belay.toml\n\\&.x \\(aqa\\(aq C\\-\\e"; got != want {
		t.Errorf("roff: got %q, want %q", got, want)
	}
	if got, want := cell(prose("<repo> * a|b `<x>`")), "\\<repo> \\* a\\|b `<x>`"; got != want {
		t.Errorf("Markdown: got %q, want %q", got, want)
	}
}
