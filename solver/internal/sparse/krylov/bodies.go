package krylov

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A body is a set of unknowns that large entries link together, such as a region behind a tight seal.
// If little holds it, it can be far out of place and leave almost no residual, and no iteration notices.
//
// The sum of its equations does notice, because the links within it cancel there. That sum
// of residuals, over the size of the entries that are left, is a lower bound on the largest error in x.
type bodies[T Number] struct {
	*engine[T]
	r         []T // on the host
	hermitian bool

	hold               []float64 // the size of each column's sum, or zero if that is rounding error
	strongest, weakest []float64 // of each row's entries off the diagonal; the weakest may also be its hold

	// A body is named by its first row.
	first     []int32
	imbalance []complex128
	leak      []float64
}

// misplacement returns a lower bound on the largest error in x, over its largest element, given the residual of a stored square matrix.
func (e *engine[T]) misplacement(r []T, hermitian bool) float64 {
	n, work := len(r), NewHost[float64](e.call)
	defer work.Release()
	first, imbalance := call.Borrow[int32](e.call, n), call.Borrow[complex128](e.call, n)
	defer first.Return()
	defer imbalance.Return()
	b := &bodies[T]{
		engine: e, r: e.download(nil, r), hermitian: hermitian, first: first.Data, imbalance: imbalance.Data,
		hold: work.borrow(n), strongest: work.borrow(n), weakest: work.borrow(n), leak: work.borrow(n),
	}
	if b.measureLinks(); e.err != nil {
		return 0
	}
	bound := b.boundOfWhole()
	for k, threshold := range b.thresholds() {
		if k == 0 {
			for i := range b.first {
				b.first[i] = int32(i)
			}
		}
		b.link(threshold)
		bound = max(bound, b.boundOfParts(threshold))
	}
	if x := e.download(nil, e.X); e.err == nil {
		return ratio(bound, csr.MaxAbs(x))
	}
	return 0
}

// measureLinks sets hold, strongest and weakest.
func (b *bodies[T]) measureLinks() {
	if !b.hermitian {
		clear(b.imbalance)
		clear(b.leak)
		b.eachRow(func(_ int, columns []int32, values []T) {
			for at, j := range columns {
				b.imbalance[j] += scalar.Complex128(values[at])
				b.leak[j] += scalar.Abs1(values[at])
			}
		})
	}
	if b.err == nil {
		b.err = b.host.each(len(b.r), b.measureRows)
	}
}

func (b *bodies[T]) measureRows(lo, hi int) {
	rounding := 8 * rowRounding[T]() // assembly leaves this much in a body that nothing holds, which may lie anywhere
	for i := lo; i < hi; i++ {
		var sum complex128
		terms, strongest, weakest, values := 0.0, 0.0, math.Inf(1), b.Matrix.RowValues(i)
		for at, j := range b.Matrix.Row(i) {
			size := scalar.Abs1(values[at])
			if sum, terms = sum+scalar.Complex128(values[at]), terms+size; int(j) == i || size == 0 {
				continue
			}
			if size > strongest {
				strongest = size
			}
			if size < weakest {
				weakest = size
			}
		}
		if !b.hermitian {
			sum, terms = b.imbalance[i], b.leak[i]
		}
		if b.hold[i] = scalar.Abs1(sum); b.hold[i] <= rounding*terms {
			b.hold[i] = 0
		} else if b.hold[i] < weakest {
			weakest = b.hold[i]
		}
		b.strongest[i], b.weakest[i] = strongest, weakest
	}
}

// thresholds returns falling sizes of link that may set bodies apart. There are none if all the links and holds are alike.
func (b *bodies[T]) thresholds() (sizes []float64) {
	const leastContrast, most = 32, 8
	greatest, least := csr.MaxAbs(b.strongest), slices.Min(b.weakest)
	contrast := max(leastContrast, math.Exp2(float64(math.Ilogb(greatest)/most-math.Ilogb(least)/most+1)))
	for top := greatest; top/contrast > least && b.call.Err() == nil; {
		threshold := top / contrast
		sizes, top = append(sizes, threshold), 0
		for _, links := range [][]float64{b.strongest, b.weakest} {
			for _, size := range links {
				if size < threshold && size > top {
					top = size
				}
			}
		}
	}
	return sizes
}

// link joins the bodies that an entry of at least the given size links.
func (b *bodies[T]) link(threshold float64) {
	b.eachLinkedRow(threshold, func(i int, columns []int32, values []T) {
		for at, j := range columns {
			if scalar.Abs1(values[at]) >= threshold {
				own, other := b.find(int32(i)), b.find(j)
				b.first[max(own, other)] = min(own, other)
			}
		}
	})
	for i, earlier := range b.first {
		b.first[i] = b.first[earlier]
	}
}

func (b *bodies[T]) find(i int32) int32 {
	for b.first[i] != i {
		b.first[i] = b.first[b.first[i]]
		i = b.first[i]
	}
	return i
}

// eachLinkedRow is eachRow, but may leave out rows that are bodies by themselves.
func (b *bodies[T]) eachLinkedRow(threshold float64, f func(i int, columns []int32, values []T)) {
	for i := 0; i < len(b.r) && b.err == nil; i++ {
		if !b.hermitian || b.strongest[i] >= threshold {
			columns := b.Matrix.Row(i)
			f(i, columns, b.Matrix.RowValues(i))
			b.err = b.call.Spend(len(columns))
		}
	}
}

// boundOfParts returns the greatest bound that any body gives.
func (b *bodies[T]) boundOfParts(threshold float64) (bound float64) {
	clear(b.imbalance)
	clear(b.leak)
	b.eachLinkedRow(threshold, func(i int, columns []int32, values []T) {
		own := b.first[i]
		b.imbalance[own] += scalar.Complex128(b.r[i])
		if b.leak[own] += b.hold[i]; b.weakest[i] >= threshold {
			return
		}
		for at, j := range columns {
			if other := b.first[j]; other != own {
				b.leak[own] += scalar.Abs1(values[at])
				b.leak[other] += scalar.Abs1(values[at])
			}
		}
	})
	for body, leak := range b.leak {
		if leak > 0 {
			bound = max(bound, scalar.Abs1(b.imbalance[body])/leak)
		}
	}
	return bound
}

// boundOfWhole takes all the unknowns as one body.
func (b *bodies[T]) boundOfWhole() float64 {
	imbalance, leak := complex128(0), 0.0
	for i, r := range b.r {
		imbalance, leak = imbalance+scalar.Complex128(r), leak+b.hold[i]
	}
	if leak == 0 {
		return 0
	}
	return scalar.Abs1(imbalance) / leak
}
