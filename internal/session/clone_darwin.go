package session

import "golang.org/x/sys/unix"

func cloneFile(source, target string) bool {
	return unix.Clonefile(source, target, unix.CLONE_NOFOLLOW) == nil
}
