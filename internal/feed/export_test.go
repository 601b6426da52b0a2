package feed

import "muster/internal/vigil"

func (f *Feed) AtRest() bool { return f.atRest() }

func (f *Feed) KeepVigil() (*vigil.Vigil, error) { return f.keepVigil() }

// Skipping reports whether the next check is to be left out, unless something happens.
func (f *Feed) Skipping() bool {
	f.lull.mu.Lock()
	defer f.lull.mu.Unlock()
	return f.lull.proven
}
