//go:build !amd64 || purego

package hashing

func encodeVectors(int, []byte, []string, []int32) (n int, done bool) { return 0, false }
