package jobs

import (
	"cmp"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// Winners sets dst to each tile's least or greatest element.
func Winners[T cmp.Ordered](p policy.Policy, job policy.Job, dst, src []T, greatest bool) error {
	return p.Run(job, func(t policy.Tile) { dst[t.Index] = kernel.Extreme(src[t.Lo:t.Hi], greatest) })
}

// FirstWinner returns the index of the first least or greatest element, or -1.
// It searches only the tile that has the best of the winners.
func FirstWinner[T cmp.Ordered](job policy.Job, src, winners []T, greatest bool) int {
	if len(src) == 0 {
		return -1
	}
	best := kernel.Extreme(winners, greatest)
	lo := kernel.Index(winners, best) * job.TileSize
	return lo + kernel.Index(src[lo:], best)
}

// ArgExtreme is Winners and then FirstWinner.
func ArgExtreme[T cmp.Ordered](p policy.Policy, job policy.Job, src []T, greatest bool) (int, error) {
	winners := policy.Borrow[T](p, job.Tiles())
	defer winners.Return()
	if err := Winners(p, job, winners.Data, src, greatest); err != nil {
		return -1, err
	}
	return FirstWinner(job, src, winners.Data, greatest), nil
}
