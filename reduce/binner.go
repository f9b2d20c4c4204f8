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
	scale        float64 // bins/(hi-lo), or NaN where that is out of range
	margin       float64 // more than the error of an estimate

	// For integers: the least and greatest in range, and first-lo.
	first, last T
	offset      float64
	// whole says that the edges are coarse enough for the estimate to be exact.
	whole bool
}

func newBinner[T op.Real](lo, hi float64, bins int) binner[T] {
	b := binner[T]{lo: lo, hi: hi, bins: float64(bins)}
	b.scale, b.margin = b.bins/(hi-lo), b.bins*0x1p-49
	if !(b.scale > 0x1p-1000 && b.scale < 0x1p1000) {
		b.scale = math.NaN()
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
	switch {
	case isFloat[T]():
		for _, x := range src {
			if v := float64(x); v >= b.lo && v < b.hi {
				estimate := (v - b.lo) * b.scale
				bin := int(estimate)
				if fraction := estimate - float64(bin); !(fraction > b.margin && fraction < 1-b.margin) {
					bin = near.bin(&b, x, estimate)
				}
				bins[bin]++
			}
		}
	case b.whole:
		// An exact position is a multiple of 1/(hi-lo). Half of that, added,
		// keeps the estimate away from every edge.
		shift := b.offset*b.scale + 0.5/(b.hi-b.lo)
		for _, x := range src {
			if x >= b.first && x <= b.last {
				bins[int(float64(int64(x)-int64(b.first))*b.scale+shift)]++
			}
		}
	default:
		for _, x := range src {
			if x >= b.first && x <= b.last {
				estimate := (float64(uint64(x)-uint64(b.first)) + b.offset) * b.scale
				bin := int(estimate)
				if fraction := estimate - float64(bin); !(fraction > b.margin && fraction < 1-b.margin) {
					bin = near.bin(&b, x, estimate)
				}
				bins[bin]++
			}
		}
	}
	return -1
}

// nearEdges settles elements on or beside an edge. It remembers the slow
// answers, since rounded data meets the same edges again and again.
type nearEdges[T op.Real] struct{ known map[T]int }

func (n *nearEdges[T]) bin(b *binner[T], x T, estimate float64) int {
	if bin, ok := b.binByProducts(x, math.Round(estimate)); ok {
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
	if !exactDistance || !exactWidth || edge != edge || width > 0x1p900 || !isFloat[T]() && math.Abs(v) >= 0x1p53 {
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
