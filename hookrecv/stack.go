package hookrecv

import "runtime"

// reserveStack grows the stack in one step, while it holds few frames. Left to encoding/json's recursion it would
// be copied twice, and each frame that is copied has the runtime page in that function's tables.
//
//go:noinline
func reserveStack() {
	var frame [20 << 10]byte
	runtime.KeepAlive(&frame)
}
