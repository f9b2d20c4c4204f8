package hashing

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/raw"
)

// The strings start at every place of a page.
func TestStringCodesMatchTheirTwins(t *testing.T) {
	text := make([]byte, 9*Batch+70)
	for i := range text {
		text[i] = byte(rand.Uint32())
	}
	whole := string(text)
	for _, width := range []int{16, 32, 64} {
		format := NewFormat(width)
		for length := range width + 3 {
			keys := make([]string, 9*Batch)
			for i := range keys {
				keys[i] = whole[i : i+length]
			}
			for lo := 0; lo < len(keys); lo += Batch {
				got, restore := Of(keys).Encode(format, make([]byte, width*Batch), lo, lo+Batch), isa.Use(isa.Portable)
				want := Of(keys).Encode(format, make([]byte, width*Batch), lo, lo+Batch)
				restore()
				require.Equal(t, want, got, "length %d", length)
			}
		}
	}
}

func checkHashTwins[C Code](t *testing.T) {
	codes, seed := make([]C, 43), NewSeed()
	for i := range raw.Slice[uint32](codes) {
		raw.Slice[uint32](codes)[i] = rand.Uint32()
	}
	want, got := make([]uint32, len(codes)), make([]uint32, len(codes))
	Hash(got, codes, &seed)
	defer isa.Use(isa.Portable)()
	Hash(want, codes, &seed)
	require.Equal(t, want, got)
}

func TestHashesMatchTheirTwins(t *testing.T) {
	checkHashTwins[uint32](t)
	checkHashTwins[uint64](t)
	checkHashTwins[Code16](t)
	checkHashTwins[Code32](t)
	checkHashTwins[Code64](t)
}

// Keys in arithmetic progression are what cluster under a weak hash.
func TestRegularKeysSpreadOverTheSlots(t *testing.T) {
	const n, slotBits = 1 << 11, 13
	codes, hashes := make([]uint64, n), make([]uint32, n)
	for shift := range 53 {
		for i := range codes {
			codes[i] = uint64(i) << shift
		}
		seed := NewSeed()
		Hash(hashes, codes, &seed)
		taken, probes := make([]bool, 1<<slotBits), 0
		for _, h := range hashes {
			slot := h >> (32 - slotBits)
			for probes++; taken[slot]; probes++ {
				slot = (slot + 1) % (1 << slotBits)
			}
			taken[slot] = true
		}
		require.Less(t, probes, 3*n/2, "steps of 2^%d, seed %v", shift, seed)
	}
}
