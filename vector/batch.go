package vector

import (
	"cmp"
	"context"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

// CopyBatch copies each srcs[i] to dsts[i], which is as long. No destination may
// overlap another, or any source. Work is shared by elements, however the lengths vary.
//
// It takes an int of scratch memory for each pair. Unless the destinations follow each
// other in memory with no source among them, checking them takes a serial sort and two ints more.
func CopyBatch[T any](p policy.Policy, dsts, srcs [][]T) error {
	const fn = "vector.CopyBatch"
	if err := check.SameLen(fn, "dsts", dsts, "srcs", srcs); err != nil {
		return err
	}
	lengths := policy.Borrow[int](p, len(srcs))
	defer lengths.Return()
	if p.IsGPU() {
		if err := checkBatch(p, fn, dsts, srcs, lengths.Data); err != nil {
			return err
		}
		return backend.To(p, fn).CopyBatch(backend.ElemOf[T](), bytesOfEach(dsts), bytesOfEach(srcs))
	}
	var refusal error
	if err := p.Run(policy.Job{Name: fn, N: 1}, func(policy.Tile) { refusal = checkBatch(p, fn, dsts, srcs, lengths.Data) }); err != nil || refusal != nil {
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

// bytesOfEach returns the memory of each slice, or nil if that holds pointers.
func bytesOfEach[T any](pieces [][]T) [][]byte {
	if raw.HasPointers[T]() {
		return nil
	}
	bytes := make([][]byte, len(pieces))
	for i, piece := range pieces {
		bytes[i] = raw.Slice[byte](piece)
	}
	return bytes
}

// cancelled looks at ctx once in a tile's worth of steps.
func cancelled(ctx context.Context, step uint) bool {
	const stepsPerLook = 4096
	return step%stepsPerLook == 0 && ctx.Err() != nil
}

// checkBatch refuses unequal lengths and overlaps, and lists the lengths.
func checkBatch[T any](p policy.Policy, fn string, dsts, srcs [][]T, lengths []int) error {
	ctx := p.Context()
	for i, dst := range dsts {
		if cancelled(ctx, uint(i)) {
			return ctx.Err()
		}
		if lengths[i] = len(dst); len(dst) != len(srcs[i]) {
			return check.Invalid(fn, "len(dsts[%d]) is %d but len(srcs[%d]) is %d", i, len(dst), i, len(srcs[i]))
		}
		if err := jobs.Reach(p, fn, jobs.Slice("one of dsts", dst), jobs.Slice("one of srcs", srcs[i])); err != nil {
			return err
		}
	}
	if plainlyApart(ctx, dsts, srcs) {
		return nil
	}
	return checkScattered(p, fn, dsts, srcs)
}

// plainlyApart reports the usual case: destinations that follow each other in memory, with no source among them.
func plainlyApart[T any](ctx context.Context, dsts, srcs [][]T) bool {
	size, start, end := uintptr(raw.SizeOf[T]()), ^uintptr(0), uintptr(0)
	for i, dst := range dsts {
		if cancelled(ctx, uint(i)) {
			return false
		}
		if at := raw.Address(dst); len(dst) > 0 {
			if at < end {
				return false
			}
			start, end = min(start, at), at+size*uintptr(len(dst))
		}
	}
	for i, src := range srcs {
		if at := raw.Address(src); at < end && at+size*uintptr(len(src)) > start || cancelled(ctx, uint(i)) {
			return false
		}
	}
	return true
}

// An extent is where a destination starts.
type extent struct {
	start uintptr
	index int
}

func byStart(a, b extent) int { return cmp.Compare(a.start, b.start) }

// sortedExtents lists in room the destinations that are not empty, in order of address.
func sortedExtents[T any](ctx context.Context, room []extent, dsts [][]T) ([]extent, error) {
	written := room[:0]
	for i, dst := range dsts {
		if cancelled(ctx, uint(i)) {
			return nil, ctx.Err()
		}
		if len(dst) > 0 {
			written = append(written, extent{raw.Address(dst), i})
		}
	}
	steps, stopped := uint(0), false
	slices.SortFunc(written, func(a, b extent) int {
		steps++
		if stopped = stopped || cancelled(ctx, steps); stopped {
			return 0 // the sort then ends in linear time
		}
		return byStart(a, b)
	})
	return written, ctx.Err()
}

// checkScattered refuses overlaps among slices that lie in any order.
func checkScattered[T any](p policy.Policy, fn string, dsts, srcs [][]T) error {
	ctx, room := p.Context(), policy.Borrow[extent](p, len(dsts))
	defer room.Return()
	written, err := sortedExtents(ctx, room.Data, dsts)
	if err != nil {
		return err
	}
	for k := 1; k < len(written); k++ {
		if cancelled(ctx, uint(k)) {
			return ctx.Err()
		}
		if a, b := written[k-1].index, written[k].index; raw.Overlap(dsts[a], dsts[b]) {
			return check.Invalid(fn, "dsts[%d] overlaps dsts[%d]", a, b)
		}
	}
	first, last := dsts[written[0].index], dsts[written[len(written)-1].index]
	for i, src := range srcs {
		if cancelled(ctx, uint(i)) {
			return ctx.Err()
		}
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
