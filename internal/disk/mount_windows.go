package disk

// isMount is false because a mount is a reparse point, which Go treats as a link.
func isMount(string) bool { return false }
