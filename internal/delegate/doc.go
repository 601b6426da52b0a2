// Package delegate runs tasks for agents on the providers' headless programs,
// and keeps them in durable groups.
//
// Service is the way in, for the MCP server (mcp.go) and the command line alike. A task goes through:
//
//	caller.go              who asks, and with what access
//	request.go, admit.go   the limits and the record; worktree.go and followup.go say where it runs
//	queue.go, waiter.go    a supervisor of its own, at once or when a place is free
//	supervisor.go          the child (child.go), what it prints (progress.go) and what it starts (guard.go)
//	keep.go                the commit of what it left in its worktree
//	apply.go, clean.go     bringing that home, unless settings.go refuses, and tidying up
//	settle.go              the way out of a conflict
package delegate
