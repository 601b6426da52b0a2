// Command empty is the floor for what starting a Go program costs.
package main

func main() {}
