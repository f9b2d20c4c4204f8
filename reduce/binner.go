package reduce

import (
	"math"
	"math/big"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// A binner finds an element's bin exactly. It estimates the position in floating
// point, and works harder only where the estimate is too near an edge to trust.
type binner[T op.Real] struct {
	lo, hi, bins float64
	// scale turns x-lo into bins, with fractionBits after the point. It is 0
	// where that is out of range, and then every element is near an edge.
	scale float64

	// For integers: the least and greatest in range, and first-lo.
	first, last T
	offset      float64
	// whole says that the edges are coarse enough for the estimate to be exact.
	whole bool
}

// An estimate is off by at most bins/2^50, far less than its last bit.
const (
	fractionBits = 12
	oneBin       = 1 << fractionBits
)

func newBinner[T op.Real](lo, hi float64, bins int) binner[T] {
	b := binner[T]{lo: lo, hi: hi, bins: float64(bins)}
	b.scale = b.bins * oneBin / (hi - lo)
	if !(b.scale > 0x1p-1000 && b.scale < 0x1p1000) {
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
	var near nearEdges[T]
	lo, hi, scale, first, last := b.lo, b.hi, b.scale, b.first, b.last
	switch {
	case isFloat[T]():
		for _, x := range src {
			if v := float64(x); v >= lo && v < hi {
				if estimate := int64((v - lo) * scale); scale != 0 && (estimate+1)&(oneBin-1) > 1 {
					bins[estimate>>fractionBits]++
				} else {
					bins[near.bin(&b, x, estimate)]++
				}
			}
		}
	case b.whole:
		// An exact position is a multiple of 1/(hi-lo). Half of that, added,
		// keeps the estimate away from every edge.
		scale /= oneBin
		shift := b.offset*scale + 0.5/(hi-lo)
		for _, x := range src {
			if x >= first && x <= last {
				bins[int(float64(int64(x)-int64(first))*scale+shift)]++
			}
		}
	default:
		for _, x := range src {
			if x >= first && x <= last {
				if estimate := int64((float64(uint64(x)-uint64(first)) + b.offset) * scale); (estimate+1)&(oneBin-1) > 1 {
					bins[estimate>>fractionBits]++
				} else {
					bins[near.bin(&b, x, estimate)]++
				}
			}
		}
	}
	return -1
}

// nearEdges settles elements on or beside an edge. It remembers the slow
// answers, since rounded data meets the same edges again and again.
type nearEdges[T op.Real] struct{ known map[T]int }

func (n *nearEdges[T]) bin(b *binner[T], x T, estimate int64) int {
	if bin, ok := b.binByProducts(x, float64((estimate+1)>>fractionBits)); ok {
		return bin
	}
	bin, ok := n.known[x]
	if !ok {
		if n.known == nil {
			n.known = make(map[T]int)
		}
		bin = b.binByFractions(x)
		n.known[x] = bin
	}
	return bin
}

// binByProducts compares (x-lo)*bins with edge*(hi-lo), each as a rounded
// product and its exact error. It fails if either difference rounds.
func (b *binner[T]) binByProducts(x T, edge float64) (bin int, ok bool) {
	v := float64(x)
	distance, exactDistance := subtract(v, b.lo)
	width, exactWidth := subtract(b.hi, b.lo)
	if !exactDistance || !exactWidth || b.scale == 0 || width > 0x1p900 || !isFloat[T]() && math.Abs(v) >= 0x1p53 {
		return 0, false
	}
	left, right := float64(distance*b.bins), float64(edge*width)
	if left == right {
		left, right = math.FMA(distance, b.bins, -left), math.FMA(edge, width, -right)
	}
	return int(edge) - kernel.Bit(left < right), true
}

// subtract returns a-b, and whether that is exact.
func subtract(a, b float64) (difference float64, exact bool) {
	difference = a - b
	return difference, difference+b == a && a-difference == b
}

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
