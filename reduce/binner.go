package reduce

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// A binner finds an element's bin exactly. It estimates the position in floating
// point, and works harder only where the estimate is too near an edge to trust.
type binner[T op.Real] struct {
	lo, hi, bins float64
	// scale turns x-lo into bins, with fractionBits after the point. It is 0
	// where that is out of range, and then every element is near an edge.
	scale        float64
	fractionBits uint

	// For integers: the least and greatest in range, and first-lo.
	first, last T
	offset      float64
	// whole says that the edges are coarse enough for the estimate to be exact.
	whole bool
}

func newBinner[T op.Real](lo, hi float64, bins int) binner[T] {
	b := binner[T]{lo: lo, hi: hi, bins: float64(bins)}
	// An estimate is off by less than bins/2^50, which is an eighth of its last bit.
	b.fractionBits = uint(47 - bits.Len(uint(bins)))
	b.scale = math.Ldexp(b.bins, int(b.fractionBits)) / (hi - lo)
	if max(-lo, hi) > 0x1p960 || b.scale > 0x1p1000 {
		b.scale = 0
	}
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
	lo, hi, scale, first, last := b.lo, b.hi, b.scale, b.first, b.last
	switch {
	case isFloat[T]():
		for _, x := range src {
			if v := float64(x); v >= lo && v < hi {
				if estimate := int64((v - lo) * scale); scale != 0 && (estimate+1)&fraction > 1 {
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
				if estimate := int64((float64(uint64(x)-uint64(first)) + b.offset) * scale); (estimate+1)&fraction > 1 {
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
	if b.scale == 0 {
		return b.binByFractions(x)
	}
	edge := (estimate + 1) >> b.fractionBits
	var sum exactSum
	sum.addProduct(-b.lo, b.bins-float64(edge))
	sum.addProduct(-b.hi, float64(edge))
	if !isFloat[T]() { // which may have more bits than a float64
		low := T(uint64(x) & 0x3F_FFFF)
		sum.addProduct(float64(low), b.bins)
		x -= low
	}
	sum.addProduct(float64(x), b.bins)
	return int(edge) - kernel.Bit(sum.n > 0 && sum.terms[sum.n-1] < 0)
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
		sum := x + term
		rounded := sum - x
		s.terms[kept] = (x - (sum - rounded)) + (term - rounded)
		kept, x = kept+kernel.Bit(s.terms[kept] != 0), sum
	}
	s.terms[kept] = x
	s.n = kept + kernel.Bit(x != 0)
}

// binByFractions is for bounds so far apart, or so close, that products would overflow.
func (b *binner[T]) binByFractions(x T) int {
	position := new(big.Rat)
	switch {
	case isFloat[T]():
		position.SetFloat64(float64(x))
	case x < 0:
		position.SetInt64(int64(x))
	default:
		position.SetUint64(uint64(x))
	}
	lo, width := new(big.Rat).SetFloat64(b.lo), new(big.Rat).SetFloat64(b.hi)
	position.Sub(position, lo).Mul(position, new(big.Rat).SetFloat64(b.bins)).Quo(position, width.Sub(width, lo))
	return int(new(big.Int).Quo(position.Num(), position.Denom()).Int64())
}
