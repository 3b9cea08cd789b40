package proc

import (
	"strconv"
	"time"
)

const (
	// execPatience bounds the wait for a process to get through an exec or its exit.
	execPatience = 250 * time.Millisecond
	// emptyReads confirm that an environment is empty, since an exec can fall in any one.
	emptyReads = 4
)

// environ does not trust an empty file: so it reads in the middle of an exec, and for
// good once the first thread has ended. The command line is then empty too.
func environ(pid int) []string {
	list := readStrings(path(pid, "environ"))
	for empty, deadline := 0, time.Now().Add(execPatience); list == nil && empty < emptyReads; {
		if info, err := stat(pid); err != nil || info.Dead || info.kernel || time.Now().After(deadline) {
			return nil
		}
		if thread, ok := threadWithProgram(pid); ok {
			list, empty = readStrings(path(pid, thread+"/environ")), empty+1
		} else {
			time.Sleep(time.Millisecond)
		}
	}
	return list
}

func threadWithProgram(pid int) (dir string, ok bool) {
	threads, _ := numbersIn(path(pid, "task"))
	for _, thread := range threads {
		if dir = "task/" + strconv.Itoa(thread); readStrings(path(pid, dir+"/cmdline")) != nil {
			return dir, true
		}
	}
	return "", false
}
