package reduce

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// RunOffsets returns where each run of rows starts in which every column stays
// ==, and then the number of rows. With these offsets [Segmented] reduces any
// number of value columns. There is at least one column, and all are as long.
//
// The result is built as by append(dst[:0], ...). I must hold the number of rows,
// and capacity for one more than that saves a pass.
func RunOffsets[I op.Integer](p policy.Policy, dst []I, columns ...KeyColumn) ([]I, error) {
	const fn = "reduce.RunOffsets"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst)); err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, check.Invalid(fn, "there are no columns")
	}
	n := columns[0].length
	if err := check.Fits[I](fn, "dst", n); err != nil {
		return nil, err
	}
	if err := checkColumns(p, fn, columns, "dst", raw.Slice[byte](check.Room(dst, n+1))); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return runOffsetsOnGPU(p, fn, dst, columns)
	}
	out, err := jobs.Indices(p, jobs.Builtin[I](fn, n), dst, 1, func(heads []bool, lo int) []bool {
		columns[0].markRuns(p, heads, lo)
		more := policy.Borrow[bool](p, len(heads))
		defer more.Return()
		for _, c := range columns[1:] {
			c.markRuns(p, more.Data, lo)
			kernel.OrFlags(heads, more.Data)
		}
		return heads
	})
	if err != nil {
		return nil, err
	}
	return append(out, I(n)), nil
}

// CountRuns returns the number of runs of neighbouring keys that are ==.
func CountRuns[K comparable](p policy.Policy, keys []K) (int, error) {
	return countRuns(p, jobs.Builtin[K]("reduce.CountRuns", len(keys)), keys, kernel.EqualRuns[K]{})
}

// CountRunsFunc is [CountRuns] with runs as for [ByKeyFunc].
func CountRunsFunc[K any](p policy.Policy, keys []K, equal func(a, b K) bool) (int, error) {
	const fn = "reduce.CountRunsFunc"
	if err := check.NotNil(fn, "equal", equal == nil); err != nil {
		return 0, err
	}
	return countRuns(p, jobs.Callback[K](fn, len(keys)), keys, kernel.FuncRuns(equal))
}

func countRuns[K any](p policy.Policy, job policy.Job, keys []K, runs kernel.Runs[K]) (int, error) {
	if err := jobs.Reach(p, job.Name, jobs.Slice("keys", keys), jobs.Func("equal", kernel.EqualityOf(runs))); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return backend.To(p, job.Name).Count(backend.RunsOf("keys", keys, runs))
	}
	return jobs.CountFlags(p, job, func(heads []bool, lo int) []bool {
		runs.MarkHeads(heads, keys, lo)
		return heads
	})
}
