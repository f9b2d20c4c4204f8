//go:build !linux

package hostmem

func total() (bytes uint64, known bool) { return 0, false }
