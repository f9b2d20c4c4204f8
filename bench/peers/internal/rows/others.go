package rows

import (
	"errors"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// A workspace has the arrays for algorithms that meet no peer here, and whose serial share alone is measured.
type workspace struct {
	random, rising, dst, other []int32 // random is in [0, n), and rising has runs of 4
	flags                      []bool
}

// offsets cuts the workspace into segments of 64.
func (w workspace) offsets() []int32 {
	return fill(make([]int32, len(w.dst)/64+1), func(i int) int32 { return int32(64 * i) })
}

// alone sets up such an algorithm. Its output must be what it gives under Seq.
func alone(setUp func(w workspace) func(policy.Policy) error) func(*bench) {
	return func(b *bench) {
		w := workspace{
			random: fill(shared[int32](b, b.n), func(i int) int32 { return int32(random(0, i) % uint64(b.n)) }),
			rising: runKeys(shared[int32](b, b.n), 4),
			dst:    shared[int32](b, b.n),
			other:  shared[int32](b, b.n),
			flags:  fill(shared[bool](b, b.n), func(i int) bool { return startsRun(i, 2) }),
		}
		call, want := setUp(w), private[int32](b, b.n)
		b.Reset = func() { restore(w.dst, w.random) }
		b.Reset()
		err := call(policy.Seq)
		restore(want, w.dst)
		b.Check = func() error { return errors.Join(err, same(w.dst, want)) }
		b.library(func(p policy.Policy, _ int) error { return call(p) })
	}
}

func direct(call func(p policy.Policy, w workspace) error) func(*bench) {
	return alone(func(w workspace) func(policy.Policy) error {
		return func(p policy.Policy) error { return call(p, w) }
	})
}

func segmented(call func(p policy.Policy, w workspace, offsets []int32) error) func(*bench) {
	return alone(func(w workspace) func(policy.Policy) error {
		offsets := w.offsets()
		return func(p policy.Policy) error { return call(p, w, offsets) }
	})
}

func errorOf[T any](_ T, err error) error { return err }

var others = []work{
	{"transform", direct(func(p policy.Policy, w workspace) error {
		return vector.Transform(p, w.dst, w.random, func(x int32) int32 { return 3 * x })
	})},
	{"gather", direct(func(p policy.Policy, w workspace) error { return vector.Gather(p, w.dst, w.rising, w.random) })},
	{"scatter", direct(func(p policy.Policy, w workspace) error { return vector.Scatter(p, w.dst, w.rising, w.random) })},
	{"shuffle", direct(func(p policy.Policy, w workspace) error { return vector.Shuffle(p, w.dst, w.rising, 1) })},
	{"scan/func", direct(func(p policy.Policy, w workspace) error {
		return scan.Inclusive(p, w.dst, w.random, op.Func(0, func(x, y int32) int32 { return x ^ y }))
	})},
	{"argmin", direct(func(p policy.Policy, w workspace) error {
		i, err := reduce.ArgMin(p, w.random)
		w.dst[0] = int32(i)
		return err
	})},
	{"histogram", direct(func(p policy.Policy, w workspace) error {
		return reduce.Histogram(p, w.dst[:256], w.random, 0, float64(len(w.random)))
	})},
	{"segmented-reduce", segmented(func(p policy.Policy, w workspace, offsets []int32) error {
		return reduce.Segmented(p, w.dst[:len(offsets)-1], w.random, offsets, plus)
	})},
	{"group-by", alone(func(w workspace) func(policy.Policy) error {
		keys := fill(make([]int32, len(w.random)), func(i int) int32 { return w.random[i] % (1 << 20) })
		return func(p policy.Policy) error {
			_, _, err := reduce.GroupBy(p, w.other, w.dst, keys, w.rising, plus)
			return err
		}
	})},
	{"unique", direct(func(p policy.Policy, w workspace) error { return errorOf(compact.Unique(p, w.dst, w.rising)) })},
	{"split", direct(func(p policy.Policy, w workspace) error { return errorOf(compact.Split(p, w.dst, w.random, w.flags)) })},
	{"expand", alone(func(w workspace) func(policy.Policy) error {
		counts := fill(w.other[:len(w.other)/4], func(i int) int32 { return w.random[i] % 5 })
		return func(p policy.Policy) error { return errorOf(compact.Expand(p, w.dst, w.random[:len(counts)], counts)) }
	})},
	{"lower-bound", direct(func(p policy.Policy, w workspace) error {
		return sort.LowerBound(p, w.dst, w.rising[:len(w.rising)/256], w.rising)
	})},
	{"union", direct(func(p policy.Policy, w workspace) error {
		half := len(w.rising) / 2
		return errorOf(sort.Union(p, w.dst, w.rising[:half], w.rising[half/2:][:half]))
	})},
	{"top-k", direct(func(p policy.Policy, w workspace) error { return sort.TopK(p, w.dst[:100], w.random) })},
	{"segmented-sort", segmented(func(p policy.Policy, w workspace, offsets []int32) error { return sort.Segmented(p, w.dst, offsets) })},
}
