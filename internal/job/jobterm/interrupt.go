package jobterm

import (
	"slices"
	"syscall"

	"github.com/belay-cli/belay/internal/proc"
)

// interrupt sends SIGINT to a shell, and sig to what it has started since it had the earlier children.
// A typed Ctrl-C would also reach the servers that earlier scripts left in its group.
func interrupt(shell proc.ID, earlier []proc.ID, sig syscall.Signal) {
	_ = shell.Signal(syscall.SIGINT) // first, so that it starts no further command
	script := slices.DeleteFunc(childrenOf(shell), func(child proc.ID) bool { return slices.Contains(earlier, child) })
	for i := 0; i < len(script); i++ {
		script = append(script, childrenOf(script[i])...)
	}
	for _, process := range script {
		signalAwake(process, sig)
	}
}

// childrenOf checks each pid and then the parent, since either may have been reused.
func childrenOf(parent proc.ID) (children []proc.ID) {
	for _, pid := range new(proc.Family).Children(proc.Info{ID: parent}) {
		if child, err := proc.Stat(pid); err == nil && child.Parent == parent.Pid {
			children = append(children, child.ID)
		}
	}
	if !parent.Alive() {
		return nil
	}
	return children
}
