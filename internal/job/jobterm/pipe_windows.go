package jobterm

import "errors"

func openPipe(string) (*pipe, error) { return nil, errors.ErrUnsupported }
