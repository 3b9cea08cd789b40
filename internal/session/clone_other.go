//go:build !darwin

package session

func cloneFile(_, _ string) bool { return false }
