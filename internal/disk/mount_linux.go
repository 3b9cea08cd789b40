package disk

import "golang.org/x/sys/unix"

// isMount asks the kernel, since a bind mount can have its parent's device and a
// btrfs subvolume has another. Before Linux 5.8 the device has to do.
func isMount(dir string) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, 0, &stat)
	if err != nil || stat.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return onAnotherDevice(dir)
	}
	return stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
