package multifrontal

import (
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const (
	// A diagonal entry with this share of the largest in its column is taken without a search for a better pivot.
	goodShare = 0.1
	// Up to this threshold a symmetric root always has a pivot, even with the rough magnitudes of complex numbers.
	maxSymmetricThreshold = 0.2
	// leastLeafShare only keeps the update from a leaf finite.
	leastLeafShare = 0x1p-200
)

// pivot eliminates the first candidate if that is safe, or in a symmetric front, perhaps its partner or both.
func (f *front[T]) pivot() error {
	column := f.catchUp(f.lower, f.upper)
	if f.conjugates {
		column[0] = scalar.FromFloat[T](scalar.Real(column[0]))
	}
	own, rest := magnitude(column[0]), maxAbs(column[1:])
	switch largest := max(own, rest); {
	case !(largest <= f.maxGrowth) && f.maxGrowth < math.MaxFloat64:
		return errGrowth
	case !(largest <= f.maxGrowth):
		return f.fail(solver.ErrNotFinite)
	case !f.keep && rest < scalar.Tiny[T]():
		clear(column[1:]) // it updates nothing, so only its sign matters
		f.takeOne(column)
	case largest == 0:
		return f.fail(solver.ErrSingular)
	case f.symmetric:
		f.pivotSymmetric(column, own, rest)
	default:
		f.pivotUnsymmetric(column, own, largest)
	}
	return nil
}

// magnitude measures x as [maxAbs] does.
func magnitude[T scalar.Number](x T) float64 {
	if scalar.IsComplex[T]() {
		return max(math.Abs(scalar.Real(x)), math.Abs(scalar.Imag(x)))
	}
	return math.Abs(scalar.Real(x))
}

func maxAbs[T scalar.Number](x []T) float64 {
	if len(x) < longVector && !scalar.IsComplex[T]() {
		return csr.MaxAbs(x)
	}
	return scalar.Real(micro.MaxAbs(x))
}

// divide divides x by a pivot. It multiplies where that is safe, which is faster.
func divide[T scalar.Number](x []T, pivot T) {
	if size := magnitude(pivot); size > 0x1p-100 && size < 0x1p100 {
		inverse := 1 / pivot
		if len(x) >= longVector {
			micro.Scale(x, inverse)
			return
		}
		for k := range x {
			x[k] *= inverse
		}
	} else if size > 0 {
		micro.Divide(x, pivot)
	}
}

// pivotUnsymmetric takes a good diagonal entry, or else the column's largest in a ready row, if that passes the threshold.
func (f *front[T]) pivotUnsymmetric(column []T, own, largest float64) {
	k, best := f.done, 0
	if own/largest < max(f.threshold, goodShare) {
		if best = micro.IndexMaxAbs(column[:f.ready-k]); !(magnitude(column[best])/largest >= f.threshold) {
			return
		}
	}
	if best == 0 {
		f.catchUp(f.upper, f.lower)
	} else {
		f.exchangeRows(k, k+best)
		micro.Gather(f.inPanel(f.upper, k)[k:], f.values[k*f.stride+k:], f.stride)
		f.subtract(f.upper, f.lower, k, 1, f.start, k, f.order)
		f.dropCandidates()
	}
	f.diagonal[k-f.start] = column[0]
	divide(column[1:], column[0])
	f.done++
}

// pivotSymmetric takes a good diagonal entry. Failing that, the candidate's partner is the ready variable with
// the largest entry in its column, and it takes the safest of the two diagonal entries and their 2x2 block.
func (f *front[T]) pivotSymmetric(column []T, own, rest float64) {
	k, threshold := f.done, min(f.threshold, maxSymmetricThreshold)
	good, first := max(threshold, goodShare), own/rest
	if first >= good || !f.keep && first > leastLeafShare && isLeaf(column[1:]) {
		f.takeOne(column)
		return
	}
	partner := 1 + micro.IndexMaxAbs(column[1:f.ready-k])
	if k+1 == f.ready || magnitude(column[partner]) <= own {
		if first >= threshold {
			f.takeOne(column)
		}
		return
	}
	f.exchange(k+1, k+partner)
	f.load(k+1, 1)
	f.dropCandidates()
	other := f.inPanel(f.lower, k+1)[k+1:]
	if f.conjugates {
		other[0] = scalar.FromFloat[T](scalar.Real(other[0]))
	}
	below, otherBelow := maxAbs(column[2:]), maxAbs(other[1:])
	second, both := magnitude(other[0])/max(otherBelow, magnitude(column[1])), 0.0
	inverse, sound := invertPair(column[0], column[1], mirror(f.symmetry, column[1]), other[0])
	if sound {
		both = 1 / max(magnitude(inverse[0][0])*below+magnitude(inverse[1][0])*otherBelow,
			magnitude(inverse[0][1])*below+magnitude(inverse[1][1])*otherBelow)
	}
	switch {
	case second >= good || second >= threshold && second > max(first, both):
		f.exchange(k, k+1)
		f.load(k, 1)
		column[0] = other[0]
		f.takeOne(column)
	case both >= threshold && both > first:
		f.takePair(column, other, &inverse)
	case first >= threshold:
		f.takeOne(column)
	default:
		f.exchange(k+1, k+partner)
	}
}

// isLeaf reports whether a column has only one entry beside its diagonal. Eliminating it
// changes one other diagonal entry, which keeps the inertia however small the pivot.
func isLeaf[T scalar.Number](rest []T) bool {
	entries := 0
	for k := 0; k < len(rest) && entries <= 1; k++ {
		if rest[k] != 0 {
			entries++
		}
	}
	return entries == 1
}

// invertPair returns the inverse of the matrix with the rows (a, above) and (below, c), squaring nothing.
// It is sound if the off-diagonal entries dominate the determinant, which for a Hermitian pair is then negative.
func invertPair[T scalar.Number](a, below, above, c T) (inverse [2][2]T, sound bool) {
	a, c = a/below, c/above
	det := a*c - 1 // over below·above
	x, y := 1/(below*det), 1/(above*det)
	return [2][2]T{{c * x, -x}, {-y, a * y}}, scalar.Abs1(a*c) <= 0.5
}

// keepMirror sets a row of U, from position from on, to the mirror image of a column that is not divided yet.
func (f *front[T]) keepMirror(k, from int, column []T) []T {
	row := f.inPanel(f.upper, k)[from:]
	if copy(row, column); f.conjugates {
		micro.Conjugate(row)
	}
	return row
}

func (f *front[T]) takeOne(column []T) {
	k, pivot := f.done, column[0]
	f.keepMirror(k, k, column)
	divide(column[1:], pivot)
	if f.diagonal[k-f.start], f.subdiagonal[k-f.start] = pivot, 0; scalar.Real(pivot) < 0 {
		f.negatives++
	}
	f.done++
}

func (f *front[T]) takePair(column, other []T, inverse *[2][2]T) {
	k, at := f.done, f.done-f.start
	f.diagonal[at], f.diagonal[at+1], f.subdiagonal[at], f.subdiagonal[at+1] = column[0], other[0], column[1], 0
	column[1] = 0
	first, second := column[2:], other[1:]
	f.keepMirror(k, k+2, first)
	f.keepMirror(k+1, k+2, second)
	a, b, c, d := inverse[0][0], inverse[0][1], inverse[1][0], inverse[1][1]
	for i, y := range second[:len(first)] {
		x := first[i]
		first[i], second[i] = x*a+y*c, x*b+y*d
	}
	f.negatives++
	f.done += 2
}
