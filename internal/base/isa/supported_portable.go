//go:build !amd64 || purego

package isa

// Supported lists the sets of assembly that this processor runs. This build has none.
func Supported() []Set { return nil }
