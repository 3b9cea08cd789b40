package session

import (
	"github.com/belay-cli/belay/internal/fault"
	"github.com/belay-cli/belay/internal/text"
)

// OneMember returns the single repository that words name or, with no words, the
// one that the caller is in or the only one.
func (w *Workspace) OneMember(words []string) (Member, error) {
	members, err := w.choose(words, false)
	if err != nil {
		return Member{}, err
	}
	// The others may be there only because they hold the innermost.
	innermost := members[len(members)-1]
	if len(members) == 1 || len(words) == 1 || len(words) == 0 && within(innermost.Path, w.Subdir()) {
		return innermost, nil
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return Member{}, fault.Fail("name one repository with --repo: %s", text.List(names, 12))
}
