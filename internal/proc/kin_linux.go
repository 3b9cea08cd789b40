package proc

func kinSince(pid int, start uint64) (Kin, error) {
	info, err := stat(pid)
	if err == nil && info.Start < start {
		err = errOlder
	}
	return Kin{Info: info}, err
}
