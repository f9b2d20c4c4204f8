// Package bitmap makes, combines and counts bitmaps in Apache Arrow's layout,
// which take a bit a row where a []bool takes a byte.
//
// Every bitmap may start at any bit. An output has exactly the result's number of rows, and the
// bits around it are kept. It may be the same rows of memory as an input bitmap,
// but must not otherwise share a byte with an input. The work is O(n).
package bitmap

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Where sets row i of dst to whether src[i] passes test.
func Where[T op.Real](p policy.Policy, dst column.Bitmap, src []T, test op.Test[T]) error {
	const fn = "bitmap.Where"
	interval := kernel.Interval[T](test)
	if err := check.First(checkOutput(p, fn, dst, "src", src), interval.Check(fn)); err != nil {
		return err
	}
	if p.IsGPU() {
		return packOnGPU(p, fn, dst, backend.Passing(src, interval))
	}
	return pack(p, jobs.Builtin[T](fn, len(src)), dst, func(flags []bool, lo int) []bool {
		interval.Mark(flags, src[lo:][:len(flags)])
		return flags
	})
}

// If sets row i of dst to pred(src[i]), which is called once for each element.
func If[T any](p policy.Policy, dst column.Bitmap, src []T, pred func(T) bool) error {
	const fn = "bitmap.If"
	if err := check.First(checkOutput(p, fn, dst, "src", src), check.NotNil(fn, "pred", pred == nil), jobs.Reach(p, fn, jobs.Func("pred", pred))); err != nil {
		return err
	}
	if p.IsGPU() {
		return packOnGPU(p, fn, dst, backend.Map("src", src, "pred", pred))
	}
	f := callback.Of(pred)
	return pack(p, jobs.Callback[T](fn, len(src)), dst, func(flags []bool, lo int) []bool {
		callback.Mark(f, flags, src[lo:][:len(flags)], true)
		return flags
	})
}

// FromFlags sets row i of dst to flags[i].
func FromFlags(p policy.Policy, dst column.Bitmap, flags []bool) error {
	const fn = "bitmap.FromFlags"
	if err := checkOutput(p, fn, dst, "flags", flags); err != nil {
		return err
	}
	if p.IsGPU() {
		return packOnGPU(p, fn, dst, backend.Slice("flags", flags))
	}
	return pack(p, jobs.Builtin[bool](fn, len(flags)), dst, jobs.Stored(flags))
}

// ToFlags sets dst[i] to row i of src, for the functions that take a []bool.
func ToFlags(p policy.Policy, dst []bool, src column.Bitmap) error {
	const fn = "bitmap.ToFlags"
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("dst", dst)), masked.CheckInput(p, fn, "src", src, "dst", len(dst), dst)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).UnpackBits(backend.Named("dst", dst), backend.BitmapOf("src", src))
	}
	return p.Run(jobs.Builtin[bool](fn, len(dst)), func(t policy.Tile) { masks.Flags(dst[t.Lo:t.Hi], src, t.Lo) })
}

// Gather sets row i of dst to row index[i] of src, or to zero if that index is -1. So it gives the validity
// of the result of vector.Gather or vector.GatherOr. dst shares no byte with src. Any other index out of range is an error.
func Gather[I op.Integer](p policy.Policy, dst, src column.Bitmap, index []I) error {
	const fn = "bitmap.Gather"
	if err := checkOutput(p, fn, dst, "index", index); err != nil {
		return err
	}
	if err := masked.CheckInput(p, fn, "src", src, "src", src.Len, masks.Used(dst)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).GatherBits(backend.BitmapOf("dst", dst), backend.BitmapOf("src", src), backend.Named("index", index))
	}
	if err := jobs.CheckIndicesOrMissing(p, fn, index, src.Len); err != nil {
		return err
	}
	return pack(p, jobs.Builtin[I](fn, len(index)), dst, func(flags []bool, lo int) []bool {
		for i, row := range index[lo:][:len(flags)] {
			flags[i] = row >= 0
		}
		if src.Bytes != nil && src.Len > 0 {
			for i, row := range index[lo:][:len(flags)] {
				at := uint(src.Offset + int(max(row, 0)))
				flags[i] = src.Bytes[at/8]>>(at%8)&byte(kernel.Bit(flags[i])) != 0
			}
		}
		return flags
	})
}

// Count returns the number of ones in b.
func Count(p policy.Policy, b column.Bitmap) (int, error) {
	const fn = "bitmap.Count"
	if err := masked.Check(p, fn, "b", b, "b", b.Len); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return backend.To(p, fn).CountBits(backend.BitmapOf("b", b))
	}
	return jobs.Count(p, overBits(fn, b.Len), func(lo, hi int) int { return masks.Count(b.Slice(lo, hi)) })
}

// And sets dst to the rows that are in both a and b.
func And(p policy.Policy, dst, a, b column.Bitmap) error {
	return combine(p, "bitmap.And", dst, a, b, masks.And)
}

// Or sets dst to the rows that are in a, b or both.
func Or(p policy.Policy, dst, a, b column.Bitmap) error {
	return combine(p, "bitmap.Or", dst, a, b, masks.Or)
}

// Xor sets dst to the rows that are in just one of a and b.
func Xor(p policy.Policy, dst, a, b column.Bitmap) error {
	return combine(p, "bitmap.Xor", dst, a, b, masks.Xor)
}

// AndNot sets dst to the rows that are in a but not in b.
func AndNot(p policy.Policy, dst, a, b column.Bitmap) error {
	return combine(p, "bitmap.AndNot", dst, a, b, masks.AndNot)
}

// Not sets dst to the rows that are not in a.
func Not(p policy.Policy, dst, a column.Bitmap) error {
	return combine(p, "bitmap.Not", dst, a, column.Ones(a.Len), masks.Xor)
}

// Copy sets dst to a, which may start at another bit of its byte.
func Copy(p policy.Policy, dst, a column.Bitmap) error {
	return combine(p, "bitmap.Copy", dst, a, a, masks.First)
}

func combine(p policy.Policy, fn string, dst, a, b column.Bitmap, logic masks.Logic) error {
	if err := checkWritable(p, fn, dst, "a", a.Len); err != nil {
		return err
	}
	if err := check.First(checkOperand(p, fn, dst, "a", a), checkOperand(p, fn, dst, "b", b)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).CombineBits(backend.BitmapOf("dst", dst), backend.BitmapOf("a", a), backend.BitmapOf("b", b), logic)
	}
	return write(p, overBits(fn, dst.Len), dst, func(aligned []byte, lo, hi int) {
		spare := policy.Borrow[byte](p, len(aligned))
		defer spare.Return()
		logic.Apply(aligned, masks.Aligned(aligned, a, lo, hi), masks.Aligned(spare.Data, b, lo, hi))
	})
}

// overBits returns the job for n rows that are handled a word at a time.
func overBits(fn string, n int) policy.Job {
	return policy.Job{Name: fn, N: n, TileSize: 16 * tiling.Size(), MinPerWorker: 64 * tiling.MinPerWorker()}
}

// pack sets dst from flags.
func pack(p policy.Policy, job policy.Job, dst column.Bitmap, flags jobs.Flagger) error {
	return write(p, job, dst, func(aligned []byte, lo, hi int) {
		buffer := policy.Borrow[bool](p, hi-lo)
		defer buffer.Return()
		masks.Pack(aligned, flags(buffer.Data, lo))
	})
}

func packOnGPU(p policy.Policy, fn string, dst column.Bitmap, flags backend.Source) error {
	return backend.To(p, fn).PackBits(backend.BitmapOf("dst", dst), flags)
}

// write sets dst from the bits that fill makes. It moves the edges of the job's tiles to whole bytes of dst, so that no two share one.
func write(p policy.Policy, job policy.Job, dst column.Bitmap, fill func(aligned []byte, lo, hi int)) error {
	edge := func(row int) int { return row + min(-(dst.Offset+row)&7, dst.Len-row) }
	return p.Run(job, func(t policy.Tile) {
		buffer := policy.Borrow[byte](p, (t.Hi-t.Lo)/8+1)
		defer buffer.Return()
		set := func(lo, hi int) {
			if aligned := buffer.Data[:masks.ByteLen(hi-lo)]; lo < hi {
				fill(aligned, lo, hi)
				masks.Store(dst, lo, hi, aligned)
			}
		}
		if t.Lo == 0 {
			set(0, edge(0))
		}
		set(edge(t.Lo), edge(t.Hi))
	})
}

func checkWritable(p policy.Policy, fn string, dst column.Bitmap, other string, n int) error {
	if dst.Bytes == nil && dst.Len > 0 {
		return check.Invalid(fn, "dst.Bytes is nil: use column.NewBitmap")
	}
	return masked.Check(p, fn, "dst", dst, other, n)
}

// checkOutput refuses a dst that cannot take a row for each element of src.
func checkOutput[T any](p policy.Policy, fn string, dst column.Bitmap, name string, src []T) error {
	if err := checkWritable(p, fn, dst, name, len(src)); err != nil {
		return err
	}
	return check.First(jobs.Reach(p, fn, jobs.Slice(name, src)), check.Disjoint(fn, "dst", masks.Used(dst), name, src))
}

func checkOperand(p policy.Policy, fn string, dst column.Bitmap, name string, b column.Bitmap) error {
	if err := masked.Check(p, fn, name, b, "dst", dst.Len); err != nil {
		return err
	}
	if out, in := masks.Used(dst), masks.Used(b); raw.Overlap(out, in) && (!raw.SameStart(out, in) || dst.Offset%8 != b.Offset%8) {
		return check.Invalid(fn, "dst overlaps %s but does not start at its first row", name)
	}
	return nil
}
