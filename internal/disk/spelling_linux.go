package disk

func asStored(path string) string { return path }
