package compact

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

// Generate returns the outputs of the inputs 0 to n-1, in order. count says how
// many an input has, and write fills in exactly that many; each is called once
// for each input. An input's outputs are written by one worker. It takes an int
// of scratch memory for each input. A negative count is an error. write must not
// read dst, which is written meanwhile.
func Generate[T any](p policy.Policy, dst []T, n int, count func(i int) int, write func(i int, out []T)) ([]T, error) {
	const fn = "compact.Generate"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Func("count", count), jobs.Func("write", write)); err != nil {
		return nil, err
	}
	if err := check.First(check.Allocatable[int](fn, "n", n), check.NotNil(fn, "count", count == nil), check.NotNil(fn, "write", write == nil)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return generateOnGPU(p, fn, dst, n, count, write)
	}
	loan := policy.Borrow[int](p, n)
	defer loan.Return()
	counts, tabulate := loan.Data, callback.Tabulator(count)
	if err := p.Run(jobs.Callback[int](fn, n), func(t policy.Tile) { tabulate(counts[t.Lo:t.Hi], t.Lo) }); err != nil {
		return nil, err
	}
	path, err := segments.Measure(p, fn, counts)
	defer path.Release()
	if err = check.First(err, check.Allocatable[T](fn, "the sum of counts", path.Outputs)); err != nil {
		return nil, err
	}
	out, writer := kernel.Grow(dst, path.Outputs), callback.Of(write)
	return orNil(out, p.Run(jobs.Callback[T](fn, path.Steps()), func(t policy.Tile) {
		// An input belongs to the tile that has its last step.
		s := path.Stretch(t)
		if last := t.Hi - s.Hi; s.Input < last {
			callback.Write(writer, out[s.Lo-s.Rank:], counts[s.Input:last], s.Input)
		}
	}))
}
