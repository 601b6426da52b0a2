// Package stack grows the main goroutine's stack in one step, as the program starts. It is imported for that effect alone.
//
// Left to the libraries' init functions and to encoding/json's recursion, the stack would be copied several times in
// every hook, and each frame that is copied has the runtime page in that function's tables. The package imports
// nothing, so that Go initialises it before them.
package stack

func init() { reserve() }

//go:noinline
func reserve() {
	var frame [20 << 10]byte
	use(frame[:])
}

//go:noinline
func use([]byte) {}
