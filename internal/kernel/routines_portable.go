//go:build !amd64 || purego

package kernel

func runnable() []*routineSet { return nil }
