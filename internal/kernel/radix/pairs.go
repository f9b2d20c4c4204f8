package radix

import (
	"cmp"
	"math/bits"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/quick"
)

// Columns is keys with their values. For keys alone, V has no size.
type Columns[K, V any] struct {
	Keys []K
	Vals []V
}

// Slice returns the rows [lo, hi).
func (c Columns[K, V]) Slice(lo, hi int) Columns[K, V] {
	return Columns[K, V]{c.Keys[lo:hi], c.Vals[lo:hi]}
}

// CopyFrom overwrites c with src.
func (c Columns[K, V]) CopyFrom(src Columns[K, V]) {
	copy(c.Keys, src.Keys)
	copy(c.Vals, src.Vals)
}

const indexBits = 16

// SortPairs stably sorts up to MaxLeaf rows from src into dst. It overwrites
// src, words and spare, which are all as long and do not overlap.
//
// It sorts words that hold the leading bits of a rank above a row's index, then
// moves each row once. Rows that those bits do not tell apart are sorted again.
func SortPairs[K cmp.Ordered, V any](dst, src Columns[K, V], words, spare []uint64, o Order) {
	if len(words) <= 4 {
		dst.CopyFrom(src)
		insertRows(dst, o.Descending)
		return
	}
	stem := StemOf(src.Keys, o)
	o.Depth, stem.Prefix = o.Depth+len(stem.Prefix), ""
	Ranks(words, src.Keys, o, stem)
	least := kernel.Least(words)
	dropped := max(bits.Len64(kernel.Greatest(words)-least)+indexBits-64, 0)
	for i, rank := range words {
		words[i] = (rank-least)>>(dropped&63)<<indexBits | uint64(i)
	}
	if !o.ByDigits && quick.BeatsTwoDigits(len(words)) {
		quick.SortKeys(words, words, spare, false)
	} else if sorted := sortWords(words, spare, indexBits); &sorted[0] != &words[0] {
		words, spare = spare, words
	}
	gatherRows(dst.Keys, src.Keys, words)
	kernel.Touch(src.Vals)
	gatherRows(dst.Vals, src.Vals, words)
	if dropped == 0 && !isString[K]() {
		return
	}

	for lo := 0; ; {
		if lo += nextTie(words[lo:], 0, indexBits); lo >= len(words) {
			return
		}
		hi := lo + tieLen(words[lo:], 0, indexBits)
		if run := dst.Slice(lo, hi); !InOrder(run.Keys, o.Descending, false) {
			src.Slice(lo, hi).CopyFrom(run)
			SortPairs(run, src.Slice(lo, hi), words[lo:hi], spare[lo:hi], o.Within(hi-lo, len(words)))
		}
		lo = hi
	}
}

func gatherRows[T any](dst, src []T, words []uint64) {
	if raw.SizeOf[T]() == 0 {
		return
	}
	dst = dst[:len(words)]
	for i, w := range words {
		dst[i] = src[uint16(w)]
	}
}

func insertRows[K cmp.Ordered, V any](c Columns[K, V], descending bool) {
	for i := 1; i < len(c.Keys); i++ {
		for j := i; j > 0 && !InOrder(c.Keys[j-1:j+1], descending, false); j-- {
			c.Keys[j-1], c.Keys[j] = c.Keys[j], c.Keys[j-1]
			c.Vals[j-1], c.Vals[j] = c.Vals[j], c.Vals[j-1]
		}
	}
}
