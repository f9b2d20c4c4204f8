package reduce

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// ArgMin returns the index of the first least element, or -1 if src is empty.
// The order is that of [cmp.Compare], in which a NaN is less than any number.
func ArgMin[T cmp.Ordered](p policy.Policy, src []T) (int, error) {
	return argExtreme(p, "reduce.ArgMin", src, false)
}

// ArgMax returns the index of the first greatest element, or -1 if src is empty.
// The order is that of [cmp.Compare], in which a NaN is less than any number.
func ArgMax[T cmp.Ordered](p policy.Policy, src []T) (int, error) {
	return argExtreme(p, "reduce.ArgMax", src, true)
}

func argExtreme[T cmp.Ordered](p policy.Policy, fn string, src []T, greatest bool) (int, error) {
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return -1, err
	}
	job := jobs.Builtin[T](fn, len(src))
	if len(src) > 0 && jobs.FitsInline(p, job) {
		return kernel.Index(src, kernel.Extreme(src, greatest)), nil
	}
	if p.IsGPU() {
		return argExtremeOnGPU(p, fn, src, greatest)
	}
	return jobs.ArgExtreme(p, job, src, greatest)
}

// ArgMinMax is [ArgMin] and [ArgMax] in one pass over memory.
func ArgMinMax[T cmp.Ordered](p policy.Policy, src []T) (least, greatest int, err error) {
	const fn = "reduce.ArgMinMax"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return -1, -1, err
	}
	if p.IsGPU() {
		return backend.To(p, fn).ArgMinMax(backend.Named("src", src))
	}
	job := jobs.Builtin[T](fn, len(src))
	loan := policy.Borrow[T](p, 2*job.Tiles())
	defer loan.Return()
	lows, highs := loan.Data[:job.Tiles()], loan.Data[job.Tiles():]
	if err := p.Run(job, func(t policy.Tile) {
		lows[t.Index], highs[t.Index] = kernel.Least(src[t.Lo:t.Hi]), kernel.Greatest(src[t.Lo:t.Hi])
	}); err != nil {
		return -1, -1, err
	}
	return jobs.FirstWinner(job, src, lows, false), jobs.FirstWinner(job, src, highs, true), nil
}

// MinMax returns the results of [op.Min] and [op.Max] on src, in one pass over
// memory. So a NaN is both, and for no elements they are the two identities.
func MinMax[T op.Real](p policy.Policy, src []T) (least, greatest T, err error) {
	const fn = "reduce.MinMax"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return least, greatest, err
	}
	if p.IsGPU() {
		low, high, err := backend.To(p, fn).MinMax(backend.Named("src", src))
		if err == nil && len(src) == 0 {
			return kernel.Min[T]().Identity(), kernel.Max[T]().Identity(), nil
		}
		return backend.FromBits[T](low), backend.FromBits[T](high), err
	}
	job := jobs.Builtin[T](fn, len(src))
	loan := policy.Borrow[T](p, 2*job.Tiles())
	defer loan.Return()
	lows, highs, minimum, maximum := loan.Data[:job.Tiles()], loan.Data[job.Tiles():], kernel.Min[T](), kernel.Max[T]()
	if err := p.Run(job, func(t policy.Tile) {
		lows[t.Index], highs[t.Index] = minimum.Fold(src[t.Lo:t.Hi]), maximum.Fold(src[t.Lo:t.Hi])
	}); err != nil {
		return 0, 0, err
	}
	return minimum.Fold(lows), maximum.Fold(highs), nil
}

// ArgMinFunc is [ArgMin] in the order of cmp.
func ArgMinFunc[T any](p policy.Policy, src []T, cmp func(a, b T) int) (int, error) {
	winners, err := argExtremesFunc(p, "reduce.ArgMinFunc", src, cmp, true, false)
	return winners.least, err
}

// ArgMaxFunc is [ArgMax] in the order of cmp.
func ArgMaxFunc[T any](p policy.Policy, src []T, cmp func(a, b T) int) (int, error) {
	winners, err := argExtremesFunc(p, "reduce.ArgMaxFunc", src, cmp, false, true)
	return winners.greatest, err
}

// ArgMinMaxFunc is [ArgMinFunc] and [ArgMaxFunc] in one pass.
func ArgMinMaxFunc[T any](p policy.Policy, src []T, cmp func(a, b T) int) (least, greatest int, err error) {
	winners, err := argExtremesFunc(p, "reduce.ArgMinMaxFunc", src, cmp, true, true)
	return winners.least, winners.greatest, err
}

type winners struct{ least, greatest int }

func argExtremesFunc[T any](p policy.Policy, fn string, src []T, cmp func(a, b T) int, wantLeast, wantGreatest bool) (winners, error) {
	if err := jobs.Reach(p, fn, jobs.Slice("src", src), jobs.Func("cmp", cmp)); err != nil {
		return winners{-1, -1}, err
	}
	none := winners{-1, -1}
	if err := check.NotNil(fn, "cmp", cmp == nil); err != nil {
		return none, err
	}
	if p.IsGPU() {
		return argExtremesOnGPU(p, fn, src, cmp, wantLeast, wantGreatest)
	}
	better := kernel.Func(none, func(left, right winners) winners {
		if wantLeast && cmp(src[right.least], src[left.least]) < 0 {
			left.least = right.least
		}
		if wantGreatest && cmp(src[right.greatest], src[left.greatest]) > 0 {
			left.greatest = right.greatest
		}
		return left
	})
	order := callback.Of(cmp)
	best, err := foldTiles(p, jobs.Callback[T](fn, len(src)), better, func(lo, hi int) kernel.Carry[winners] {
		best := winners{lo, lo}
		if wantLeast {
			best.least += callback.Extreme(order, src[lo:hi], false)
		}
		if wantGreatest {
			best.greatest += callback.Extreme(order, src[lo:hi], true)
		}
		return partialOf(best)
	})
	if err != nil {
		return none, err
	}
	return best, nil
}
