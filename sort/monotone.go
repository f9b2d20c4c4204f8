package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/raw"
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

// stable reports whether a sort can show the order of equal keys, and must keep it.
func (pt *part[K, V]) stable(r request) bool {
	return raw.SizeOf[V]() > 0 || !r.unstable && radix.IsFloat[K]()
}

// finishMonotone finishes a part that is all in order or all in reverse, as its sample is.
func (pt *part[K, V]) finishMonotone(p policy.Policy, r request, sample trend) (done bool, err error) {
	from, _ := pt.sides()
	reversed, job := sample == backward, jobs.Builtin[K](r.name, pt.len())
	descending, strict := r.descending != reversed, reversed && pt.stable(r)
	done, err = holdsThroughout(p, job, func(lo, hi int) bool { return radix.InOrder(from.Keys[lo:hi], descending, strict) })
	if done && pt.isAway {
		err = p.Run(job, func(t policy.Tile) { pt.home.Slice(t.Lo, t.Hi).CopyFrom(from.Slice(t.Lo, t.Hi)) })
	}
	if done && err == nil && reversed {
		job.N /= 2
		err = p.Run(job, func(t policy.Tile) { mirror(pt.home, t.Lo, t.Hi) })
	}
	return done && err == nil, err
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
