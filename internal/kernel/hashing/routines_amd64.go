//go:build !purego

package hashing

import "github.com/godpp/godpp/internal/base/isa"

// encodeVectors encodes the strings that are short enough, and lists the places of the others in left.
// The routines are called directly, so that the arguments can stay on the stack.
func encodeVectors(width int, codes []byte, keys []string, left []int32) (n int, done bool) {
	switch {
	case isa.Active() == isa.Portable:
		return 0, false
	case width == 16:
		return encodeStrings16(codes, keys, left), true
	case width == 32:
		return encodeStrings32(codes, keys, left), true
	default:
		return encodeStrings64(codes, keys, left), true
	}
}

// hashVectors is Hash for as many codes as fill vectors of hashes.
func hashVectors(hashes []uint32, codes []byte, width int, seed *Seed) (done int) {
	switch hashes = hashes[:len(hashes)&^7]; {
	case isa.Active() == isa.Portable:
		return 0
	case width == 4:
		hash4(hashes, codes, seed[:])
	case width == 8:
		hash8(hashes, codes, seed[:])
	case width == 16:
		hash16(hashes, codes, seed[:])
	case width == 32:
		hash32(hashes, codes, seed[:])
	default:
		hash64(hashes, codes, seed[:])
	}
	return len(hashes)
}
