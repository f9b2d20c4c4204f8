//go:build !linux

package scratch

// AdviseHugePages does nothing on this system.
func AdviseHugePages[T any]([]T) {}
