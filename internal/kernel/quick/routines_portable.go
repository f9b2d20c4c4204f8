//go:build !amd64 || purego

package quick

func runnable() []*routineSet { return nil }
