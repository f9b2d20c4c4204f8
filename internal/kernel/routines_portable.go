//go:build !amd64 || purego

package kernel

func hostRoutines() *routineSet { return nil }
