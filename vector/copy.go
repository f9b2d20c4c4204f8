package vector

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/segments"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/policy"
)

// Copy copies src to dst, which has the same length and does not overlap it.
func Copy[T any](p policy.Policy, dst, src []T) error {
	const fn = "vector.Copy"
	if err := check.Apart(fn, dst, src); err != nil {
		return err
	}
	if fitsInline[T](p, len(dst)) {
		copy(dst, src)
		return nil
	}
	return copyTiles(p, fn, dst, src)
}

func copyTiles[T any](p policy.Policy, fn string, dst, src []T) error {
	stream := tiling.Streams[T](len(src))
	return p.Run(jobs.Builtin[T](fn, len(src)), func(t policy.Tile) { kernel.Copy(dst[t.Lo:t.Hi], src[t.Lo:t.Hi], stream) })
}

// CopyStrided sets dst[i*dstStride] to src[i*srcStride] for each i in [0, n).
// Strides are positive, and the stretches that they span do not overlap.
func CopyStrided[T any](p policy.Policy, dst []T, dstStride int, src []T, srcStride, n int) error {
	const fn = "vector.CopyStrided"
	dst, dstErr := strided(fn, "dst", dst, dstStride, n)
	src, srcErr := strided(fn, "src", src, srcStride, n)
	if err := check.First(check.NotNegative(fn, "n", n), dstErr, srcErr, check.Disjoint(fn, "dst", dst, "src", src)); err != nil {
		return err
	}
	return p.Run(jobs.Builtin[T](fn, n), func(t policy.Tile) {
		kernel.CopyStrided(dst[t.Lo*dstStride:], dstStride, src[t.Lo*srcStride:], srcStride, t.Hi-t.Lo)
	})
}

// strided returns the stretch of s that n elements span.
func strided[T any](fn, name string, s []T, stride, n int) ([]T, error) {
	switch {
	case stride <= 0:
		return nil, check.Invalid(fn, "%sStride is %d, which is not positive", name, stride)
	case n <= 0:
		return nil, nil
	case len(s) == 0 || n-1 > (len(s)-1)/stride:
		return nil, check.Invalid(fn, "len(%s) is %d, too short for %d elements with a stride of %d", name, len(s), n, stride)
	}
	return s[:(n-1)*stride+1], nil
}

// CopyBatch copies each srcs[i] to dsts[i], which is as long. No destination may
// overlap another, or any source. Work is shared by elements, however the lengths vary.
func CopyBatch[T any](p policy.Policy, dsts, srcs [][]T) error {
	const fn = "vector.CopyBatch"
	if err := check.SameLen(fn, "dsts", dsts, "srcs", srcs); err != nil {
		return err
	}
	lengths := policy.Borrow[int](p, len(srcs))
	defer lengths.Return()
	var refusal error
	if err := p.Run(policy.Job{Name: fn, N: 1}, func(policy.Tile) { refusal = checkBatch(fn, dsts, srcs, lengths.Data) }); err != nil || refusal != nil {
		return check.First(err, refusal)
	}
	path, err := segments.Measure(p, fn, lengths.Data)
	defer path.Release()
	if err != nil {
		return err
	}
	stream := tiling.Streams[T](path.Outputs)
	return p.Run(jobs.Builtin[T](fn, path.Steps()), func(t policy.Tile) {
		defer kernel.Fence()
		s := path.Stretch(t)
		for i, from, left := s.Input, s.Rank, s.Hi-s.Lo; left > 0; i, from = i+1, 0 {
			piece := srcs[i][from:min(len(srcs[i]), from+left)]
			if left -= len(piece); stream {
				kernel.CopyUnfenced(dsts[i][from:], piece)
			} else {
				copy(dsts[i][from:], piece)
			}
		}
	})
}

// plainlyApart reports the usual case: destinations that follow each other in memory, with no source among them.
func plainlyApart[T any](dsts, srcs [][]T) bool {
	size, start, end := uintptr(raw.SizeOf[T]()), ^uintptr(0), uintptr(0)
	for _, dst := range dsts {
		if at := raw.Address(dst); len(dst) > 0 {
			if at < end {
				return false
			}
			start, end = min(start, at), at+size*uintptr(len(dst))
		}
	}
	for _, src := range srcs {
		if at := raw.Address(src); at < end && at+size*uintptr(len(src)) > start {
			return false
		}
	}
	return true
}

// checkBatch refuses unequal lengths and overlaps, and lists the lengths.
func checkBatch[T any](fn string, dsts, srcs [][]T, lengths []int) error {
	for i, dst := range dsts {
		if lengths[i] = len(dst); len(dst) != len(srcs[i]) {
			return check.Invalid(fn, "len(dsts[%d]) is %d but len(srcs[%d]) is %d", i, len(dst), i, len(srcs[i]))
		}
	}
	if plainlyApart(dsts, srcs) {
		return nil
	}
	type extent struct {
		start uintptr
		index int
	}
	byStart := func(a, b extent) int { return cmp.Compare(a.start, b.start) }
	written := make([]extent, 0, len(dsts))
	for i, dst := range dsts {
		if len(dst) > 0 {
			written = append(written, extent{raw.Address(dst), i})
		}
	}
	slices.SortFunc(written, byStart)
	for k := 1; k < len(written); k++ {
		if a, b := written[k-1].index, written[k].index; raw.Overlap(dsts[a], dsts[b]) {
			return check.Invalid(fn, "dsts[%d] overlaps dsts[%d]", a, b)
		}
	}
	first, last := dsts[written[0].index], dsts[written[len(written)-1].index]
	for i, src := range srcs {
		if len(src) == 0 || raw.Address(src[len(src)-1:]) < raw.Address(first) || raw.Address(src) > raw.Address(last[len(last)-1:]) {
			continue
		}
		next, _ := slices.BinarySearchFunc(written, extent{start: raw.Address(src)}, byStart)
		for _, near := range written[max(next-1, 0):min(next+1, len(written))] {
			if raw.Overlap(dsts[near.index], src) {
				return check.Invalid(fn, "dsts[%d] overlaps srcs[%d]", near.index, i)
			}
		}
	}
	return nil
}
