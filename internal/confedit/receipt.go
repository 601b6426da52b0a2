package confedit

import (
	"os"
	"slices"

	"muster/internal/store"
)

// receipt remembers what was there, but empty, before something was put in it.
// Any other container or file goes once it has been emptied.
type receipt struct {
	// Empty lists JSON containers by their keys, joined with slashes.
	Empty []string `json:"empty"`
	// Blank is the content of a file that held nothing but space.
	Blank *string `json:"blank,omitempty"`
}

func (e *Edit) receiptPath() string { return e.store.Path(store.Receipts, store.Key(e.Path)) }

// loadReceipt ignores the receipt of a file that has since been deleted.
func (e *Edit) loadReceipt() {
	e.receipt = receipt{}
	kept, err := store.Read[receipt](e.receiptPath())
	if err == nil && e.before != nil {
		e.receipt = *kept
	}
}

func (e *Edit) saveReceipt() error {
	if len(e.receipt.Empty) == 0 && e.receipt.Blank == nil {
		_ = os.Remove(e.receiptPath()) // Usually there is none.
		return nil
	}
	e.receipt.Empty = slices.Compact(slices.Sorted(slices.Values(e.receipt.Empty)))
	return store.Write(e.store, e.receiptPath(), &e.receipt)
}
