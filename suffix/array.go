// Package suffix has the text algorithms of CUDPP: the suffix array, its longest common
// prefixes, and the Burrows-Wheeler and move-to-front transforms with their inverses.
//
// A text is any bytes, and needs no end marker. No function is slowed
// down by what the text repeats. None runs on a real GPU.
package suffix

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Array sets dst, which is as long as text, to the starts of all its suffixes, in the order of bytes.Compare.
//
// The work is O(n), beside a sort of the text's distinct words if they are few. With 32-bit indices it
// takes scratch memory of about 2 bytes for each of the text, and at
// most 8. With others it takes 4 more, and from 2 GiB of text on about twice as much.
func Array[I op.Integer](p policy.Policy, dst []I, text []byte) error {
	const fn = "suffix.Array"
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("text", text)),
		check.SameLen(fn, "dst", dst, "text", text),
		check.Disjoint(fn, "dst", dst, "text", text),
		check.Fits[I](fn, "dst", max(len(text)-1, 0)),
	); err != nil {
		return err
	}
	c := caller{p, fn}
	if isShort(text) {
		return arrayAs(c, dst, text, sortShort)
	}
	return arrayAs(c, dst, text, sortLong)
}

// An index is a place in a text. Its sign bit is free.
type index interface{ int32 | int64 }

// longText is the length from which indices have 64 bits. It is a variable so that tests can shrink it.
var longText = math.MaxInt32

func isShort(text []byte) bool { return len(text) < longText }

// These are not generic, so that a user's program does not compile the sort again.
func sortShort(c caller, order []int32, text []byte) error { return sortBytes(c, order, text) }
func sortLong(c caller, order []int64, text []byte) error  { return sortBytes(c, order, text) }

func arrayAs[I op.Integer, W index](c caller, dst []I, text []byte, sort func(caller, []W, []byte) error) error {
	if raw.SizeOf[I]() == raw.SizeOf[W]() {
		return sort(c, raw.Slice[W](dst), text)
	}
	order := policy.Borrow[W](c.Policy, len(text))
	defer order.Return()
	if err := sort(c, order.Data, text); err != nil {
		return err
	}
	return c.each(len(dst), func(lo, hi int) {
		for i, start := range order.Data[lo:hi] {
			dst[lo+i] = I(start)
		}
	})
}

// A caller is a policy, and the name of the function that was called.
type caller struct {
	policy.Policy
	name string
}

// begin makes an empty launch. So a policy that cannot run the function refuses
// in its name, and before the other packages' algorithms have done a part of it.
func (c caller) begin() error { return c.each(0, func(int, int) {}) }

func (c caller) job(n int) policy.Job { return jobs.Builtin[byte](c.name, n) }

// wordJob is the job for n words of an lmsSet.
func (c caller) wordJob(n int) policy.Job {
	job := c.job(n)
	job.TileSize, job.MinPerWorker = max(job.TileSize/16, 1), job.MinPerWorker/64
	return job
}

func (c caller) each(n int, f func(lo, hi int)) error {
	return c.Run(c.job(n), func(t policy.Tile) { f(t.Lo, t.Hi) })
}

// inTurn is each on the caller alone, and so in order.
func (c caller) inTurn(n int, f func(lo, hi int)) error {
	return caller{c.Sequential(), c.name}.each(n, f)
}

// steps runs each step until one fails.
func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
