//go:build unix && !linux

package disk

func isMount(dir string) bool { return onAnotherDevice(dir) }
