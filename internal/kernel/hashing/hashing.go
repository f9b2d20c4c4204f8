// Package hashing turns keys of any type into codes of a few fixed sizes, so
// that one hash table serves them all, and hashes those codes in bulk. Every
// seed is random, so no choice of keys is always slow.
//
// Equal keys have equal codes. A number or a short string is its own code. Any
// other key's code is a digest, which an unequal key may share, so whoever
// matches digests must then compare the keys.
package hashing

//go:generate go run -C ../../gen ./hashing -pkg hashing -out ../kernel/hashing/vectors_amd64.s -stubs ../kernel/hashing/vectors_amd64.go

import (
	"math/bits"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/base/raw"
)

const (
	// Batch is the most keys that are encoded at once, which keeps their codes in L1.
	Batch = 512
	// MaxWidth is the size in bytes of the widest code.
	MaxWidth = 32
	// BufferBytes is the size of the buffer for encoding a batch.
	BufferBytes = 2 * Batch * MaxWidth
)

type (
	// A Code stands for a key.
	Code interface {
		uint32 | uint64 | Code16 | Code32
	}
	// Code16 is a code of 16 bytes.
	Code16 struct{ a, b uint64 }
	// Code32 is a code of 32 bytes.
	Code32 struct{ a, b, c, d uint64 }
)

// A Seed chooses a hash function.
type Seed [4]uint64

// NewSeed returns a random seed.
func NewSeed() Seed { return Seed{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()} }

// Hash sets hashes[i] to the hash of codes[i]. Its high bits are the best mixed.
func Hash[C Code](hashes []uint32, codes []C, seed *Seed) {
	hashes = hashes[:len(codes)]
	switch raw.SizeOf[C]() {
	case 4:
		hashWords(hashes, raw.Slice[uint32](codes), seed)
	case 8:
		hashWords(hashes, raw.Slice[uint64](codes), seed)
	case 16:
		hash16(hashes, raw.Slice[Code16](codes), seed)
	default:
		hash32(hashes, raw.Slice[Code32](codes), seed)
	}
}

const golden = 0x9E3779B97F4A7C15

// fold returns the two halves of a 128-bit product, mixed.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func finish(x uint64) uint32 { return uint32(x * golden >> 32) }

func hashWords[W uint32 | uint64](hashes []uint32, words []W, seed *Seed) {
	a, b := seed[0], seed[1]
	hashes = hashes[:len(words)]
	for i, w := range words {
		hashes[i] = finish(fold(uint64(w)^a, b))
	}
}

func hash16(hashes []uint32, codes []Code16, seed *Seed) {
	a, b := seed[0], seed[1]
	hashes = hashes[:len(codes)]
	for i, code := range codes {
		hashes[i] = finish(fold(code.a^a, code.b^b))
	}
}

func hash32(hashes []uint32, codes []Code32, seed *Seed) {
	a, b, c, d := seed[0], seed[1], seed[2], seed[3]
	hashes = hashes[:len(codes)]
	for i, code := range codes {
		hashes[i] = finish(fold(code.a^a, code.b^b) + fold(code.c^c, code.d^d))
	}
}
