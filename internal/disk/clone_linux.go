package disk

import "errors"

func clone(_, _ string) error { return errors.ErrUnsupported }
