package quick

import (
	"bytes"
	"context"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
)

// SortKeys sorts a tile of keys from src into dst, which may be src. It
// overwrites src and spare, which is as long, or nil for up to NetworkMax keys.
func SortKeys[K any](dst, src, spare []K, descending bool) {
	if raw.SizeOf[K]() == 4 {
		s := New[int32, K](descending)
		s.sortTile(raw.Slice[int32](dst), raw.Slice[int32](src), raw.Slice[int32](spare), Unbounded[int32]())
	} else {
		s := New[int64, K](descending)
		s.sortTile(raw.Slice[int64](dst), raw.Slice[int64](src), raw.Slice[int64](spare), Unbounded[int64]())
	}
}

// NetworkMax is the most keys that SortKeys takes in one step, with no spare. The package must handle K.
func NetworkMax[K any]() int { return 4 * networkRows * assembly().narrow.lanes / raw.SizeOf[K]() }

// BeatsTwoDigits reports whether SortKeys sorts n 64-bit words faster than two passes of a radix sort in cache.
func BeatsTwoDigits(n int) bool { return assembly() != nil && (assembly().wide.lanes >= 8 || n < 2048) }

// OrderedPrefix returns an index up to which a tile of keys is in order. It may stop early.
func OrderedPrefix[K any](keys []K, descending bool) int {
	if raw.SizeOf[K]() == 4 {
		s := New[int32, K](descending)
		return s.ordered(raw.Slice[int32](keys), s.flip, s.float)
	}
	s := New[int64, K](descending)
	return s.ordered(raw.Slice[int64](keys), s.flip, s.float)
}

// isConstant reports whether a tile's words are all the same. That saves the two partitions that would show it.
func (s *Sorter[W]) isConstant(words []W) bool {
	last := len(words) - 1
	return words[0] == words[last] && bytes.Equal(raw.Slice[byte](words[:last]), raw.Slice[byte](words[1:]))
}

// sortTile sorts src into dst, partitioning back and forth between src and
// spare. dst is one of those, or overlaps neither.
func (s *Sorter[W]) sortTile(dst, src, spare []W, b Bounds[W]) {
	for len(src) > s.networkLen() {
		if b.AllEqual() || s.isConstant(src) {
			copy(dst, src)
			return
		}
		if s.float {
			if plain, narrowed, ok := s.asIntegers(b); ok {
				plain.sortTile(dst, src, spare, narrowed)
				return
			}
		}
		n, pivot := len(src), s.Pivot(src, b, spare)
		highs := s.partition(spare[:n], src, false, pivot, s.flip, s.float)
		lows := n - highs
		low, high := b.Split(pivot, lows, highs)
		s.sortTile(dst[:lows], spare[:lows], src[:lows], low)
		dst, src, spare, b = dst[lows:], spare[lows:n], src[lows:], high
	}
	s.network(dst[:len(src)], src, s.flip, s.last, s.float)
}

// SpareLen is the length of the scratch memory for Sort and Partition.
func SpareLen() int { return max(tiling.Size(), SampleLen) }

// Sort sorts words in place. If ctx is cancelled or panics it stops, and loses none.
func (s *Sorter[W]) Sort(ctx context.Context, words []W, b Bounds[W], spare []W) {
	for !b.AllEqual() && ctx.Err() == nil {
		if len(words) <= len(spare) {
			s.sortTile(words, words, spare, b)
			return
		}
		if plain, narrowed, ok := s.asIntegers(b); ok {
			plain.Sort(ctx, words, narrowed, spare)
			return
		}
		pivot := s.Pivot(words, b, spare)
		lows := s.Partition(ctx, words, pivot, spare)
		low, high := b.Split(pivot, lows, len(words)-lows)
		s.Sort(ctx, words[:lows], low, spare)
		words, b = words[lows:], high
	}
}

// MinPartition is the fewest words that Partition takes: two of the widest vectors.
const MinPartition = 32

// Partition moves the words that rank above pivot to the back, and returns how
// many do not. If ctx is cancelled or panics it stops, and loses none.
//
// It sets a block aside from each end to make room. Then it always reads a block
// from the end that has less room, so that neither end runs out.
func (s *Sorter[W]) Partition(ctx context.Context, words []W, pivot W, spare []W) (lows int) {
	const blockBytes = 4096
	block := min(blockBytes/raw.SizeOf[W](), len(spare)/3&^(MinPartition-1))
	gap, unread, aside := words, words, spare[:0]
	if len(words) > 3*block {
		aside = append(append(aside, words[:block]...), words[len(words)-block:]...)
		unread = words[block : len(words)-block]
	}
	for front := block; len(aside) > 0 && len(unread) >= block; {
		if stopped(ctx, aside, gap[:front], gap[front+len(unread):]) {
			return lows
		}
		var highs int
		if front <= block {
			highs = s.partition(gap, unread[:block], false, pivot, s.flip, s.float)
			unread, front = unread[block:], front+highs
		} else {
			rest := len(unread) - block
			highs = s.partition(gap, unread[rest:], true, pivot, s.flip, s.float)
			unread, front = unread[:rest], front+highs-block
		}
		gap, lows = gap[block-highs:len(gap)-highs], lows+block-highs
	}
	return lows + len(gap) - s.partition(gap, append(aside, unread...), false, pivot, s.flip, s.float)
}

// stopped reports whether ctx is cancelled. If so, or if asking panics, it first
// puts the words that were set aside in the free places at the front and the back.
func stopped[W Word](ctx context.Context, aside, front, back []W) (stop bool) {
	stop = true
	defer func() {
		if stop {
			copy(back, aside[copy(front, aside):])
		}
	}()
	return ctx.Err() != nil
}
