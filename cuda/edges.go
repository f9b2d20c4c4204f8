package cuda

import (
	"context"
	"math"
	"math/big"
	"reflect"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/op"
)

// edgesFor returns a histogram's edges for elements of a kind. Those of 8- and 16-bit integers are int32.
func edgesFor(ctx context.Context, kind reflect.Kind, lo, hi float64, bins int) backend.Array {
	switch kind {
	case reflect.Int8, reflect.Uint8, reflect.Int16, reflect.Uint16, reflect.Int32:
		return backend.Of(edges[int32](ctx, lo, hi, bins))
	case reflect.Uint32:
		return backend.Of(edges[uint32](ctx, lo, hi, bins))
	case reflect.Int64:
		return backend.Of(edges[int64](ctx, lo, hi, bins))
	case reflect.Uint64:
		return backend.Of(edges[uint64](ctx, lo, hi, bins))
	case reflect.Float32:
		return backend.Of(edges[float32](ctx, lo, hi, bins))
	default:
		return backend.Of(edges[float64](ctx, lo, hi, bins))
	}
}

// edges returns, for each k up to bins, the least T that is at least lo + k*(hi-lo)/bins, while there is one.
// It stops early if ctx is cancelled.
func edges[T op.Real](ctx context.Context, lo, hi float64, bins int) (least []T) {
	least = make([]T, 0, bins+1)
	exactly := exactEdges[T](lo, hi, bins)
	for k := range bins + 1 {
		x, exists := quickEdge[T](lo, hi, float64(k), float64(bins))
		if !exists {
			x, exists = exactly(k)
		}
		if !exists || k%4096 == 4095 && ctx.Err() != nil {
			break
		}
		least = append(least, x)
	}
	return least
}

// quickEdge works out an edge in float64, unless rounding leaves it in doubt. That saves most of a large histogram's time on the host.
func quickEdge[T op.Real](lo, hi, k, bins float64) (_ T, sure bool) {
	// In this range nothing overflows, and an FMA gives each operation's exact error.
	moderate := func(x float64) bool { return x == 0 || 0x1p-100 < math.Abs(x) && math.Abs(x) < 0x1p52 }
	if !moderate(lo) || !moderate(hi) {
		return 0, false
	}
	left, right := float64(lo*(bins-k)), float64(hi*k)
	sum := left + right
	below := sum / bins
	above := below
	if math.FMA(lo, bins-k, -left) != 0 || math.FMA(hi, k, -right) != 0 || sum-left != right || sum-right != left {
		doubt := max(-lo, hi) * 0x1p-50
		below, above = below-doubt, above+doubt
	} else if math.FMA(below, bins, -sum) < 0 {
		above = math.Nextafter(below, math.Inf(1))
		below = above
	}
	roundUp := math.Ceil
	switch raw.KindOf[T]() {
	case reflect.Float64:
		return T(above), below == above
	case reflect.Float32:
		roundUp = func(x float64) float64 {
			if f := float32(x); float64(f) < x {
				return float64(math.Nextafter32(f, float32(math.Inf(1))))
			}
			return float64(float32(x))
		}
	}
	edge := roundUp(above)
	return T(edge), roundUp(below) == edge && float64(T(edge)) == edge
}

// exactEdges returns a function that works out edge k with no rounding.
func exactEdges[T op.Real](lo, hi float64, bins int) func(k int) (_ T, exists bool) {
	const exact = 2200 // bits, which hold any sum of float64s times a count
	count := new(big.Float).SetInt64(int64(bins))
	width := new(big.Float).SetPrec(exact).Sub(big.NewFloat(hi), big.NewFloat(lo))
	first, scaled := new(big.Float).SetPrec(exact).Mul(big.NewFloat(lo), count), new(big.Float).SetPrec(exact)
	// Every T fits in 64 bits, so rounding up to those first passes none.
	edge := new(big.Float).SetPrec(64).SetMode(big.ToPositiveInf)
	return func(k int) (T, bool) {
		scaled.Mul(scaled.SetInt64(int64(k)), width)
		return ceiling[T](edge.Quo(scaled.Add(scaled, first), count))
	}
}

func ceiling[T op.Real](x *big.Float) (_ T, exists bool) {
	switch raw.KindOf[T]() {
	case reflect.Float32:
		f, accuracy := x.Float32()
		if accuracy == big.Below {
			f = math.Nextafter32(f, float32(math.Inf(1)))
		}
		return T(f), true
	case reflect.Float64:
		f, accuracy := x.Float64()
		if accuracy == big.Below {
			f = math.Nextafter(f, math.Inf(1))
		}
		return T(f), true
	}
	least, greatest := op.Max[T]().Identity(), op.Min[T]().Identity()
	switch {
	case x.Cmp(new(big.Float).SetUint64(uint64(greatest))) > 0:
		return 0, false
	case x.Cmp(new(big.Float).SetInt64(int64(least))) <= 0:
		return least, true
	}
	whole, accuracy := x.Int(nil)
	if accuracy == big.Below {
		whole.Add(whole, big.NewInt(1))
	}
	if whole.Sign() < 0 {
		return T(whole.Int64()), true
	}
	return T(whole.Uint64()), true
}
