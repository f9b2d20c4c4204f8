package reduce

import (
	"cmp"

	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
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

// argExtreme finds each tile's winning value with the vector kernels, and
// searches for an index in the winning tile alone.
func argExtreme[T cmp.Ordered](p policy.Policy, fn string, src []T, greatest bool) (int, error) {
	job := jobs.Builtin[T](fn, len(src))
	if jobs.FitsInline(p, job) {
		return indexOfExtreme(src, greatest), nil
	}
	winners := policy.Borrow[T](p, job.Tiles())
	defer winners.Return()
	err := p.Run(job, func(t policy.Tile) { winners.Data[t.Index] = extreme(src[t.Lo:t.Hi], greatest) })
	if err != nil || len(src) == 0 {
		return -1, err
	}
	tile := indexOfExtreme(winners.Data, greatest)
	lo := tile * job.TileSize
	return lo + kernel.Index(src[lo:], winners.Data[tile]), nil
}

func extreme[T cmp.Ordered](src []T, greatest bool) T {
	if greatest {
		return kernel.Greatest(src)
	}
	return kernel.Least(src)
}

func indexOfExtreme[T cmp.Ordered](src []T, greatest bool) int {
	if len(src) == 0 {
		return -1
	}
	return kernel.Index(src, extreme(src, greatest))
}
