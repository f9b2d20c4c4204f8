//go:build !linux

package device

func hostMemory() (bytes int64, known bool) { return 0, false }
