package proc

// Held is Linux's process with a descriptor. macOS has none to hold, so each signal
// checks the identity again.
type Held struct{ Info }

// Hold looks a process up.
func Hold(pid int) (Held, error) {
	info, err := stat(pid)
	return Held{info}, err
}

// Release does nothing.
func (Held) Release() {}
