package reduce

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// A binner finds an element's bin exactly. It estimates the position in floating
// point, and works harder only where the estimate is too near an edge to trust.
type binner[T op.Real] struct {
	// lo and hi are the bounds, and unit a power of two. All arithmetic is on values
	// times unit, which keeps it in range for the widest and the narrowest bounds.
	lo, hi, unit float64
	bins         float64
	// scale turns (x-lo)*unit into bins, with fractionBits after the point.
	scale        float64
	fractionBits uint

	// For integers: the least and greatest in range, and first-lo.
	first, last T
	offset      float64
	// whole says that the edges are coarse enough for the estimate to be exact.
	whole bool
}

func newBinner[T op.Real](lo, hi float64, bins int) binner[T] {
	b := binner[T]{lo: lo, hi: hi, unit: 1, bins: float64(bins)}
	switch {
	case max(-lo, hi) > 0x1p960:
		b.unit = 0x1p-64
	case hi-lo < 0x1p-900:
		b.unit = 0x1p200
	}
	// An estimate is off by less than bins/2^50, which is an eighth of its last bit.
	b.fractionBits = uint(47 - bits.Len(uint(bins)))
	b.scale = math.Ldexp(b.bins, int(b.fractionBits)) / (hi*b.unit - lo*b.unit)
	if isFloat[T]() {
		return b
	}

	least, greatest := kernel.Max[T]().Identity(), kernel.Min[T]().Identity()
	pastGreatest := float64(greatest/2+1) * 2
	start, end := max(math.Ceil(lo), float64(least)), math.Ceil(hi)
	if start >= min(end, pastGreatest) {
		b.first, b.last = 1, 0
		return b
	}
	b.first, b.last, b.offset = T(start), greatest, start-lo
	if end < pastGreatest {
		b.last = T(end) - 1
	}
	b.whole = lo == math.Ceil(lo) && hi == end && (hi-lo)*b.bins < 0x1p48
	return b
}

func isFloat[T op.Real]() bool { return T(1)/2 != 0 }

func (b binner[T]) count(bins []int, src []T) int {
	point := b.fractionBits & 63
	fraction := int64(1)<<point - 1
	lo, hi, unit, scale, first, last := b.lo, b.hi, b.unit, b.scale, b.first, b.last
	switch {
	case isFloat[T]():
		origin := lo * unit
		for _, x := range src {
			if v := float64(x); v >= lo && v < hi {
				if estimate := int64((v*unit - origin) * scale); (estimate+1)&fraction > 1 {
					bins[estimate>>point]++
				} else {
					bins[b.nearEdge(x, estimate)]++
				}
			}
		}
	case b.whole:
		// An exact position is a multiple of 1/(hi-lo). Half of that, added,
		// keeps the estimate away from every edge.
		scale = b.bins / (hi - lo)
		shift := b.offset*scale + 0.5/(hi-lo)
		for _, x := range src {
			if x >= first && x <= last {
				bins[int(float64(int64(x)-int64(first))*scale+shift)]++
			}
		}
	default:
		for _, x := range src {
			if x >= first && x <= last {
				if estimate := int64((float64(uint64(x)-uint64(first)) + b.offset) * unit * scale); (estimate+1)&fraction > 1 {
					bins[estimate>>point]++
				} else {
					bins[b.nearEdge(x, estimate)]++
				}
			}
		}
	}
	return -1
}

// nearEdge settles an element on or beside edge k by the sign of
// x*bins - lo*(bins-k) - hi*k, worked out without rounding.
func (b *binner[T]) nearEdge(x T, estimate int64) int {
	edge := (estimate + 1) >> b.fractionBits
	k := float64(edge)
	if edge == 0 || k == b.bins { // x is known to be in range
		return int(edge) - kernel.Bit(edge != 0)
	}
	lo, hi := b.inUnits(b.lo), b.inUnits(b.hi)
	left, right := float64(lo*(b.bins-k)), float64(hi*k)
	leftError, rightError := math.FMA(lo, b.bins-k, -left), math.FMA(hi, k, -right)
	place, placeError := twoSum(left, right)

	// Where many elements lie on an edge or crowd round it, as with whole numbers or
	// at 0, the edge times bins is a float. One operation then gives the sign.
	v := float64(x)
	if placeError == 0 && leftError == -rightError && (isFloat[T]() || math.Abs(v) < 1<<53) {
		return int(edge) - kernel.Bit(math.FMA(b.inUnits(v), b.bins, -place) < 0)
	}
	var sum exactSum
	for _, term := range [...]float64{leftError, rightError, placeError, place} {
		sum.add(-term)
	}
	if !isFloat[T]() { // which may have more bits than a float64
		low := T(uint64(x) & 0x3F_FFFF)
		sum.addProduct(b.inUnits(float64(low)), b.bins)
		v = float64(x - low)
	}
	sum.addProduct(b.inUnits(v), b.bins)
	return int(edge) - kernel.Bit(sum.n > 0 && sum.terms[sum.n-1] < 0)
}

// inUnits returns v times unit. A v so small that this would round is raised instead: beside
// a bound near overflow it can only break a tie between the other terms, which takes just its sign.
func (b *binner[T]) inUnits(v float64) float64 {
	const least = 0x1p-900
	if b.unit < 1 && v != 0 && math.Abs(v) < least {
		v = math.Copysign(least, v)
	}
	return float64(v * b.unit)
}

// twoSum returns a+b rounded, and what the rounding took from it (Knuth).
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	rounded := sum - a
	return sum, (a - (sum - rounded)) + (b - rounded)
}

// An exactSum is a sum kept as terms that do not overlap, the largest last (Shewchuk, 1997).
type exactSum struct {
	terms [8]float64
	n     int
}

// addProduct adds x times a whole number.
func (s *exactSum) addProduct(x, whole float64) {
	product := float64(x * whole)
	s.add(product)
	s.add(math.FMA(x, whole, -product))
}

func (s *exactSum) add(x float64) {
	if x == 0 {
		return
	}
	kept := 0
	for _, term := range s.terms[:s.n] {
		x, s.terms[kept] = twoSum(x, term)
		kept += kernel.Bit(s.terms[kept] != 0)
	}
	s.terms[kept] = x
	s.n = kept + kernel.Bit(x != 0)
}
