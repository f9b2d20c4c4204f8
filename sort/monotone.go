package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// A trend is how a sample runs, compared with the order that is asked for.
type trend int

const (
	mixed trend = iota
	forward
	backward
)

func trendOf[K cmp.Ordered](sample []K, o radix.Order) trend {
	switch {
	case radix.InOrder(sample, o.Descending, false):
		return forward
	case radix.InOrder(sample, !o.Descending, false):
		return backward
	default:
		return mixed
	}
}

// finishMonotone finishes a part that is all in order or all in reverse, if its sample is.
func (pt *part[K, V]) finishMonotone(p policy.Policy, r request, sample trend) (done bool, err error) {
	if sample == mixed {
		return false, nil
	}
	from, _ := pt.sides()
	reversed, job := sample == backward, jobs.Builtin[K](r.name, pt.len())
	descending, strict := r.descending != reversed, reversed && needsStable[K, V](r)
	done, err = holdsThroughout(p, job, func(lo, hi int) bool { return radix.InOrder(from.Keys[lo:hi], descending, strict) })
	if done {
		err = pt.copyBackByTiles(p, r)
	}
	if done && err == nil && reversed {
		job.N /= 2
		err = p.Run(job, func(t policy.Tile) { mirror(pt.dst, t.Lo, t.Hi) })
	}
	return done, err
}

// holdsThroughout reports whether inOrder holds for every tile, each taken with its left neighbour.
func holdsThroughout(p policy.Policy, job policy.Job, inOrder func(lo, hi int) bool) (bool, error) {
	broken, err := jobs.Find(p, job, func(lo, hi int) int { return -kernel.Bit(inOrder(max(lo-1, 0), hi)) })
	return err == nil && broken < 0, err
}

// mirror swaps the rows [lo, hi) with those as far from the end.
func mirror[K, V any](c radix.Columns[K, V], lo, hi int) {
	kernel.Mirror(c.Keys, lo, hi)
	kernel.Mirror(c.Vals, lo, hi)
}
