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
	"math/rand/v2"

	"github.com/godpp/godpp/internal/base/raw"
)

const (
	// Batch is the most keys that are encoded at once, which keeps their codes in L1.
	Batch = 512
	// MaxWidth is the size in bytes of the widest code.
	MaxWidth = 64
	// MaxConcat is the most bytes that the fields of one code take. The rest of the buffer is for encoding each.
	MaxConcat = MaxWidth / 2
	// BufferBytes is the size of the buffer for encoding a batch.
	BufferBytes = Batch * MaxWidth
)

type (
	// A Code stands for a key.
	Code interface {
		uint32 | uint64 | Code16 | Code32 | Code64
	}
	// Code16 is a code of 16 bytes.
	Code16 struct{ a, b uint64 }
	// Code32 is a code of 32 bytes.
	Code32 [4]uint64
	// Code64 is a code of 64 bytes.
	Code64 [8]uint64
)

// A Seed chooses a hash function. It has a word for each 4 bytes of a code.
type Seed [MaxWidth / 4]uint32

// NewSeed returns a random seed.
func NewSeed() (seed Seed) {
	for i := range seed {
		seed[i] = rand.Uint32()
	}
	return seed
}

// Hash sets hashes[i] to the hash of codes[i]. Its high bits are the best mixed.
//
// Each 8 bytes are hashed by the product of their halves, each with a word of the
// seed added, as in the universal hash NH of Black and others (1999).
func Hash[C Code](hashes []uint32, codes []C, seed *Seed) {
	hashes = hashes[:len(codes)]
	done := hashVectors(hashes, raw.Slice[byte](codes), raw.SizeOf[C](), seed)
	if raw.SizeOf[C]() == 4 {
		hashWords(hashes[done:], raw.Slice[uint32](codes[done:]), seed)
		return
	}
	pairs, keys := raw.Slice[pair](codes), raw.Slice[pair](seed[:])
	for i, n := done, raw.SizeOf[C]()/8; i < len(hashes); i++ {
		sum := foldPair(pairs[n*i], keys[0])
		for k := 1; k < n; k++ {
			sum += foldPair(pairs[n*i+k], keys[k])
		}
		hashes[i] = mix(sum)
	}
}

func hashWords(hashes, words []uint32, seed *Seed) {
	for i, w := range words {
		hashes[i] = mix((w ^ seed[0]) * (seed[1] | 1))
	}
}

type pair struct{ a, b uint32 }

func foldPair(code, key pair) uint32 {
	product := uint64(code.a+key.a) * uint64(code.b+key.b)
	return uint32(product>>32) ^ uint32(product)
}

// mix carries every bit of x into the high ones. Its factor is 2^32 over the golden ratio.
func mix(x uint32) uint32 {
	const golden = 0x9E3779B9
	x = (x ^ x>>16) * golden
	return (x ^ x>>15) * golden
}
