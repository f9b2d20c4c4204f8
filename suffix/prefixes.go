package suffix

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

// CommonPrefixes sets dst[i] to the length of the longest prefix that the suffixes at order[i-1] and
// order[i] share, and dst[0] to 0. This is the LCP array. order is the [Array] of text, and anything
// else is an error. dst may be order. It takes scratch memory for two more indices a byte.
func CommonPrefixes[I op.Integer](p policy.Policy, dst []I, text []byte, order []I) error {
	const fn = "suffix.CommonPrefixes"
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("text", text), jobs.Slice("order", order)),
		check.SameLen(fn, "order", order, "text", text),
		check.Elementwise(fn, dst, "order", order),
		check.Disjoint(fn, "dst", dst, "text", text),
		check.Fits[I](fn, "dst", max(len(text)-1, 0)),
	); err != nil {
		return err
	}
	c, ranks, lengths := caller{p, fn}, policy.Borrow[I](p, len(text)), policy.Borrow[I](p, len(text))
	defer ranks.Return()
	defer lengths.Return()
	return steps(
		c.begin,
		func() error { return invert(c, ranks.Data, lengths.Data, order) },
		func() error { return checkOrder(c, text, order, ranks.Data) },
		func() error { return prefixesByPlace(c, lengths.Data, text, order, ranks.Data) },
		func() error { return vector.Gather(p, ranks.Data, lengths.Data, order) },
		func() error { return vector.Copy(p, dst, ranks.Data) })
}

// invert sets ranks to the inverse of a permutation.
func invert[I op.Integer](c caller, ranks, spare, order []I) error {
	if err := vector.Sequence(c.Policy, spare, 0, 1); err != nil {
		return err
	}
	err := vector.ScatterUnique(c.Policy, ranks, spare, order)
	if errors.Is(err, policy.ErrInvalid) {
		return fmt.Errorf("%s: order does not hold each place of text once: %w", c.name, err)
	}
	return err
}

// checkOrder compares neighbours by their first bytes, and then by the ranks of what follows (Burkhardt and Kärkkäinen, 2003).
func checkOrder[I op.Integer](c caller, text []byte, order, ranks []I) error {
	key := func(i int) uint64 {
		at, rest := int(order[i]), uint64(0)
		if at+1 < len(text) {
			rest = uint64(ranks[at+1]) + 1
		}
		return uint64(text[at])<<56 | rest
	}
	return jobs.Try(c.Policy, c.job(len(order)), func(lo, hi int) error {
		previous := key(max(lo-1, 0))
		for i := lo; i < hi; i++ {
			next := key(i)
			if next < previous {
				return check.Invalid(c.name, "order is not the suffix array of text: order[%d] and order[%d] do not agree with the rest", i-1, i)
			}
			previous = next
		}
		return nil
	})
}

// prefixesByPlace finds the lengths in the order of the text, where each is at least the one before, less 1 (Kasai and
// others, 2001). That holds from tile to tile too, so their first lengths are found beforehand, and no tile starts from nothing.
func prefixesByPlace[I op.Integer](c caller, lengths []I, text []byte, order, ranks []I) error {
	job := c.job(len(text))
	if err := c.each(len(text), func(lo, hi int) {
		for at, rank := range ranks[lo:hi] {
			lengths[lo+at] = order[max(rank, 1)-1] // for now, the suffix to compare with
		}
	}); err != nil {
		return err
	}
	extend := func(at, known int) int {
		if other := int(lengths[at]); other != at {
			return known + sharedPrefix(text[at+known:], text[other+known:])
		}
		return 0
	}
	firsts, length := make([]int, job.Tiles()), 0
	if err := c.Sequential().Run(job, func(t policy.Tile) {
		length = extend(t.Lo, max(length-job.TileSize, 0))
		firsts[t.Index] = length
	}); err != nil {
		return err
	}
	return c.Run(job, func(t policy.Tile) {
		known := firsts[t.Index]
		for at := t.Lo; at < t.Hi; at++ {
			known = extend(at, known)
			lengths[at], known = I(known), max(known-1, 0)
		}
	})
}

func sharedPrefix(a, b []byte) (n int) {
	for shorter := min(len(a), len(b)); n+8 <= shorter; n += 8 {
		if differences := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differences != 0 {
			return n + bits.TrailingZeros64(differences)/8
		}
	}
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
