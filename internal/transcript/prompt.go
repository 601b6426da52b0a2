package transcript

import (
	"sort"
	"time"

	"muster/internal/disk"
)

const (
	// searchBudget bounds the reading forwards from a place where a prompt should be.
	searchBudget = 512 << 10
	// block is how closely that place is found.
	block = 16 << 10
	// clockSlack is how far apart a prompt's hook and its line may be stamped.
	clockSlack = 10 * time.Second
)

// firstPrompt returns the zero Entry if no prompt is near the start.
func firstPrompt(format Format, path string) Entry {
	return firstFrom(format, path, 0, func(e Entry) bool { return e.Kind == Prompted })
}

// promptNear finds the prompt that was given at about a time. Lines are in order of time, so it bisects the file.
func promptNear(format Format, path string, at time.Time) Entry {
	earliest := at.Add(-clockSlack)
	blocks := int(disk.Stat(path).Size/block) + 1
	after := sort.Search(blocks, func(i int) bool {
		e := firstFrom(format, path, int64(i)*block, func(e Entry) bool { return !e.At.IsZero() })
		return e.At.IsZero() || e.At.After(earliest)
	})
	var nearest Entry
	firstFrom(format, path, int64(max(after-1, 0))*block, func(e Entry) bool {
		if e.Kind == Prompted && e.At.After(earliest) {
			nearest = e
		}
		return e.At.After(at.Add(clockSlack)) || nearest.Kind != "" && e.At.After(at)
	})
	return nearest
}

// firstFrom returns the first entry from an offset on that is wanted, or the zero Entry.
func firstFrom(format Format, path string, offset int64, wanted func(Entry) bool) (found Entry) {
	// The reading of the file's end reports its faults.
	_ = disk.LinesFrom(path, offset, searchBudget, func(line []byte) bool {
		for _, e := range format.Entries(line) {
			if wanted(e) {
				found = e
				return false
			}
		}
		return true
	})
	return found
}
