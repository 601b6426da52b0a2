package tmux

import (
	"strconv"
	"strings"
)

// field is a format variable and where its value goes.
type field struct {
	name string
	set  func(string)
}

func textField(name string, to *string) field { return field{name, func(s string) { *to = s }} }

func count(name string, to *int) field {
	return field{name, func(s string) { *to, _ = strconv.Atoi(s) }}
}

func flag(name string, to *bool) field {
	return field{name, func(s string) { *to = s != "" && s != "0" }}
}

// list runs a listing command. Only the last field may hold a tab.
func list[T any](t Tmux, listing command, fields func(*T) []field) ([]T, error) {
	var formats []string
	for _, f := range fields(new(T)) {
		formats = append(formats, "#{"+f.name+"}")
	}
	out, err := t.run(append(listing, "-F", strings.Join(formats, "\t")))
	var items []T
	for line := range strings.SplitSeq(out, "\n") {
		values := strings.SplitN(line, "\t", len(formats))
		if len(values) != len(formats) {
			continue
		}
		var item T
		for i, f := range fields(&item) {
			f.set(values[i])
		}
		items = append(items, item)
	}
	return items, err
}
