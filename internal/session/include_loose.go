package session

import "context"

// IncludeLoose gives a copy of a session, made by [Session.At], the files that
// .worktreeinclude takes from a root that is not a repository.
func (s *Session) IncludeLoose(ctx context.Context) error {
	outermost := s.Repos[0]
	return (&Locked{Session: s}).includeLoose(ctx, &plan{Checkout: outermost, here: s.Worktree(outermost)})
}
