//go:build !amd64 || purego

package hashing

func encodeVectors(int, []byte, []string, []int32) (n int, done bool) { return 0, false }

func hashVectors([]uint32, []byte, int, *Seed) (done int) { return 0 }
