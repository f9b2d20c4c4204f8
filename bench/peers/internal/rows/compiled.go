package rows

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// The yardsticks of a compiled function: the same body with no mark, and the nearest built-in work.
const (
	unmarked = "callback"
	builtIn  = "built-in"
	sortByFn = "sort.By"
)

func compiledRows() []Row {
	return []Row{
		work{"marked/if", keepingOdd}.at(Compiled, large, Aim{builtIn, 1 / 1.5}, Aim{copyIf, 1}),
		work{"marked/for-each", addingMultiple}.at(Compiled, large, Aim{builtIn, 1 / 1.3}),
		work{"marked/count-if", countingOdd}.at(Compiled, large, Aim{builtIn, 1 / 1.5}),
		work{"marked/scan-affine", composing}.at(Compiled, large, Aim{unmarked, 2}, Aim{native.ThrustTBB.Name, 1}),
		work{"marked/sort-by-field", sortingByField}.at(Compiled, 1<<22, Aim{sortByFn, 1}, Aim{native.IPS4o.Name, 1}),
		work{"marked/sort-by-no-key", sortingByNoKey}.at(Compiled, 1<<22, Aim{unmarked, 1.5}),
	}
}

// yardstick adds other work under Par that has the same result.
func (b *bench) yardstick(name string, call func(p policy.Policy, k int) error) {
	b.enter(contest.Contestant{Name: name, Role: contest.Yardstick}, func(k int) error { return call(policy.Par, k) }, nil)
}

// oddIfNegative returns random numbers on which a built-in test can stand in for odd.
func oddIfNegative(i int) int32 {
	x := int32(random(0, i))
	return x&^1 | int32(uint32(x)>>31)
}

func keepingOdd(b *bench) {
	f := newFilter(b)
	fill(f.src, oddIfNegative)
	f.enter(b, func(p policy.Policy, k int) ([]int32, error) { return compact.If(p, f.dst, part(b, f.src, k), odd) })
	counted := func(kept []int32, err error) error {
		f.count[0] = int64(len(kept))
		return err
	}
	b.yardstick(builtIn, func(p policy.Policy, k int) error {
		return counted(compact.Where(p, f.dst, part(b, f.src, k), op.Less[int32](0)))
	})
	b.yardstick(unmarked, func(p policy.Policy, k int) error {
		return counted(compact.If(p, f.dst, part(b, f.src, k), func(x int32) bool { return x&1 == 1 }))
	})
	b.nativeAs(copyIf, "keep-negative", native.Highway)
}

func countingOdd(b *bench) {
	src, dst := fill(shared[int32](b, b.n), oddIfNegative), shared[int32](b, 1)
	counted := func(n int, err error) error {
		dst[0] = int32(n)
		return err
	}
	b.library(func(p policy.Policy, _ int) error { return counted(reduce.CountIf(p, src, odd)) })
	mapping(b, dst, func(dst []int32, _ int) {
		var count int32
		for _, x := range src {
			count += x & 1
		}
		dst[0] = count
	})
	b.yardstick(builtIn, func(p policy.Policy, _ int) error { return counted(reduce.CountWhere(p, src, op.Less[int32](0))) })
	b.yardstick(unmarked, func(p policy.Policy, _ int) error {
		return counted(reduce.CountIf(p, src, func(x int32) bool { return x&1 == 1 }))
	})
}

func addingMultiple(b *bench) {
	const a = 3
	x, y := smallArrays[float32](b)
	first := fill(private[float32](b, b.n), func(i int) float32 { return float32(i % 1000) })
	want := fill(private[float32](b, b.n), func(i int) float32 { return first[i] + a*x[i] })
	b.Reset = func() { restore(y, first) }
	b.Check = func() error { return same(y, want) }
	b.library(func(p policy.Policy, _ int) error { return vector.ForEach(p, b.n, saxpy{a, x, y}.at) })
	b.goPeer(plainGo, func(int) {
		for i := range y {
			y[i] += a * x[i]
		}
	})
	b.yardstick(builtIn, func(p policy.Policy, _ int) error { return vector.Axpy(p, y, a, x) })
	b.yardstick(unmarked, func(p policy.Policy, _ int) error { return vector.ForEach(p, b.n, func(i int) { y[i] += a * x[i] }) })
}

// composing scans maps that scale by 1 or -1, so that every grouping gives the same floats.
func composing(b *bench) {
	src := fill(shared[affine](b, b.n), func(i int) affine { return affine{float32(random(1, i)&2) - 1, small[float32](i)} })
	dst, want := shared[affine](b, b.n), private[affine](b, b.n)
	loop := func(dst []affine) {
		total := affine{1, 0}
		for i, f := range src {
			total = compose(total, f)
			dst[i] = total
		}
	}
	loop(want)
	b.Reset = func() { spoil(dst) }
	b.Check = func() error { return same(dst, want) }
	b.library(func(p policy.Policy, _ int) error { return scan.Inclusive(p, dst, src, op.Func(affine{1, 0}, compose)) })
	b.goPeer(plainGo, func(int) { loop(dst) })
	b.yardstick(unmarked, func(p policy.Policy, _ int) error {
		return scan.Inclusive(p, dst, src, op.Func(affine{1, 0}, func(f, g affine) affine {
			return affine{f.scale * g.scale, f.shift*g.scale + g.shift}
		}))
	})
	b.natives("scan/affine", native.ThrustTBB)
}

func sortingByField(b *bench) {
	rs := unsortedRecords(b, compareRecords)
	b.library(func(p policy.Policy, k int) error { return sort.Func(p, part(b, rs, k), byKey) })
	b.yardstick(sortByFn, func(p policy.Policy, k int) error { return sortByKey(p, part(b, rs, k)) })
	b.yardstick(unmarked, func(p policy.Policy, k int) error { return sort.Func(p, part(b, rs, k), compareRecords) })
	b.natives("sort/records", native.IPS4o)
}

func sortingByNoKey(b *bench) {
	plain := func(a, b record) int { return cmp.Compare(a.key*scramble, b.key*scramble) }
	rs := unsortedRecords(b, plain)
	b.library(func(p policy.Policy, k int) error { return sort.Func(p, part(b, rs, k), byScrambledKey) })
	b.yardstick(unmarked, func(p policy.Policy, k int) error { return sort.Func(p, part(b, rs, k), plain) })
	b.goPeer(slicesSort, func(k int) { slices.SortFunc(part(b, rs, k), plain) })
}
