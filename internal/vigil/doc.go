// Package vigil has the system keep watch over files and processes, so that one
// cheap question tells whether anything has happened to any of them.
//
// Keep begins a Vigil. It fails wherever a change could go unnoticed, as on a
// network file system and on macOS, and the caller then goes on looking for itself.
package vigil
