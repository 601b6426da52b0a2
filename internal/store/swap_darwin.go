package store

import "errors"

func swap(_, _ string) error { return errors.ErrUnsupported }
