// Package hashing hashes keys in bulk, with a random seed so that no input is always slow.
package hashing

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

// A Hasher gives two independent hashes of a key: a bucket and a place in that bucket's table.
type Hasher[K comparable] struct {
	seed maphash.Seed
	salt uint64
}

// New returns a Hasher with a new seed.
func New[K comparable]() Hasher[K] { return Hasher[K]{maphash.MakeSeed(), rand.Uint64()} }

// Hashes sets hashes[i] to the hash of keys[i].
func (h Hasher[K]) Hashes(hashes []uint32, keys []K) { hashInto(h, hashes, keys, 0, 1<<32) }

// Buckets sets ids[i] to the bucket of keys[i], out of n.
func (h Hasher[K]) Buckets(ids []uint8, keys []K, n int) { hashInto(h, ids, keys, 32, uint64(n)) }

// hashInto scales 32 bits of each hash, from the given one up, to [0, n).
func hashInto[K comparable, Out uint8 | uint32](h Hasher[K], out []Out, keys []K, shift uint, n uint64) {
	out = out[:len(keys)]
	switch raw.KindOf[K]() {
	case reflect.Int32, reflect.Uint32:
		hashWords(out, raw.Slice[uint32](keys), h.salt, shift, n)
	case reflect.Int64, reflect.Uint64:
		hashWords(out, raw.Slice[uint64](keys), h.salt, shift, n)
	default:
		for i, key := range keys {
			out[i] = Out(uint64(uint32(maphash.Comparable(h.seed, key)>>shift)) * n >> 32)
		}
	}
}

func hashWords[W uint32 | uint64, Out uint8 | uint32](out []Out, words []W, salt uint64, shift uint, n uint64) {
	const golden = 0x9E3779B97F4A7C15
	out = out[:len(words)]
	for i, w := range words {
		high, low := bits.Mul64(uint64(w)^salt, golden)
		mixed := (high ^ low) * golden
		out[i] = Out(uint64(uint32(mixed>>(shift&63))) * n >> 32)
	}
}
