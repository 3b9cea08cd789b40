package proc

// largeFamily is the number of children in one list from which it pays to see how
// many other processes there are.
const largeFamily = 64

// A Family answers who is whose child, for one walk over the table. A child that
// is born or adopted during the walk may be missed. The zero Family is ready.
//
// It asks the kernel for each parent's list. Where there are no such lists, or when
// the processes that it has yet to ask about outnumber all the others, it looks up
// the parents of those others instead, once.
type Family struct {
	children map[int][]int
	complete bool // children holds every process
	machine  int  // how many processes there were, if they have been counted
}

// Children returns the pids of parent's children.
func (f *Family) Children(parent Info) []int {
	if f.complete {
		return f.children[parent.Pid]
	}
	if f.children == nil {
		f.children = map[int][]int{}
	}
	children, listed := listedChildren(parent)
	if len(children) > 0 {
		f.children[parent.Pid] = children
	}
	if listed && (len(children) < largeFamily || 2*len(children) < f.machine) {
		return children
	}
	all, err := pids()
	if f.machine = len(all); listed && (err != nil || 2*len(children) < f.machine) {
		return children
	}
	f.addStrangers(all)
	return f.children[parent.Pid]
}

// SplitOffChildless separates those of pids that are already known to have no
// children. Until the Family holds every process, that is none.
func (f *Family) SplitOffChildless(pids []int) (others, childless []int) {
	for _, pid := range pids {
		if f.complete && len(f.children[pid]) == 0 {
			childless = append(childless, pid)
		} else {
			others = append(others, pid)
		}
	}
	return others, childless
}

// addStrangers files each of all that no list has named under its parent.
func (f *Family) addStrangers(all []int) {
	known := map[int]bool{}
	for _, children := range f.children {
		for _, pid := range children {
			known[pid] = true
		}
	}
	for _, pid := range all {
		if known[pid] {
			continue
		}
		if info, err := stat(pid); err == nil {
			f.children[info.Parent] = append(f.children[info.Parent], pid)
		}
	}
	f.complete = true
}
