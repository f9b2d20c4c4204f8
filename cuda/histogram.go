package cuda

import (
	"context"
	"math"
	"math/big"
	"reflect"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
)

// Histogram is reduce.Histogram on vectors. It works out the bins' edges exactly
// on the host, and waits for them to be uploaded.
func Histogram[T op.Real](s *Stream, counts *Vector[int64], src *Vector[T], lo, hi float64) error {
	return s.do("cuda.Histogram", func(c *call) {
		out, in := counts.use(c, "counts"), src.use(c, "src")
		switch {
		case math.IsInf(lo, 0) || math.IsInf(hi, 0) || !(lo < hi):
			c.require(check.Invalid(c.fn, "lo is %v and hi is %v, but they must be finite, with lo < hi", lo, hi))
		case out.Len == 0:
			c.require(check.Invalid(c.fn, "len(counts) is 0, so there are no bins"))
		}
		if c.disjoint(out, in) {
			c.histogram(out, in, lo, hi)
		}
	})
}

// Bincount is reduce.Bincount on vectors. It waits for the elements to be checked.
func Bincount[T op.Integer](s *Stream, counts *Vector[int64], src *Vector[T]) error {
	return s.do("cuda.Bincount", func(c *call) {
		if out, in := counts.use(c, "counts"), src.use(c, "src"); c.disjoint(out, in) {
			c.bincount(out, in)
		}
	})
}

func (c *call) histogram(counts, src operand, lo, hi float64) {
	if !c.numbers(src) {
		return
	}
	edges := c.use(edgesFor(c.ctx, src.Kind, lo, hi, counts.Len))
	c.require(c.ctx.Err())
	if c.upload(&edges); edges.Len == 0 {
		src.Len, src.onHost = 0, false // every T is below lo
	}
	scale := float64(counts.Len) / (hi - lo)
	// This bounds the rounding of an element to float64, and of the four operations, several times over.
	slack := (float64(counts.Len) + max(-lo, hi)*scale) * 0x1p-48
	c.countBins(counts, src, edges.ptr, word(edges.Len), word(math.Float64bits(lo)), word(math.Float64bits(scale)), word(math.Float64bits(slack)))
}

func (c *call) bincount(counts, src operand) {
	if c.inRange(&src, counts) {
		src.onHost = false
		c.countBins(counts, src, 0, 0, 0, 0, 0)
	}
}

// countBins fills counts. The words of edges are the fields of an Edges in elements.cuh.
func (c *call) countBins(counts, src operand, edges ...word) {
	f := c.kernel("histogram_" + src.exactType())
	c.reserve(&counts)
	c.input(&src)
	c.set(counts.ptr, 0, counts.bytes())
	c.inPieces(src.Len, func(lo, hi int) {
		c.launch(f, c.blocksFor(ceilDiv(hi-lo, 16)), append([]word{counts.ptr, word(counts.Len), src.at(lo), word(hi - lo)}, edges...)...)
	})
	c.download(&counts)
}

func edgesFor(ctx context.Context, kind reflect.Kind, lo, hi float64, bins int) backend.Array {
	switch kind {
	case reflect.Int32:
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
	const exact = 2200 // bits, which hold any sum of float64s times a count
	count := new(big.Float).SetInt64(int64(bins))
	width := new(big.Float).SetPrec(exact).Sub(big.NewFloat(hi), big.NewFloat(lo))
	scaled := new(big.Float).SetPrec(exact).Mul(big.NewFloat(lo), count)
	// Every T fits in 64 bits, so rounding up to those first passes none.
	edge := new(big.Float).SetPrec(64).SetMode(big.ToPositiveInf)
	for k := range bins + 1 {
		x, exists := ceiling[T](edge.Quo(scaled, count))
		if !exists || k%4096 == 4095 && ctx.Err() != nil {
			break
		}
		least = append(least, x)
		scaled.Add(scaled, width)
	}
	return least
}

func ceiling[T op.Real](x *big.Float) (_ T, exists bool) {
	switch backend.ElemOf[T]().Kind {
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
