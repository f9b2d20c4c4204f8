package cuda

import (
	"math"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
)

// Histogram is reduce.Histogram on vectors. It works out the bins' edges exactly
// on the host, and may wait for them to be uploaded.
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

func (b session) Histogram(counts backend.Counts, src backend.Array, lo, hi float64) error {
	return b.tally(counts, src.Len, func(c *call, bins operand) { c.histogram(bins, c.use(src), lo, hi) })
}

func (b session) Bincount(counts backend.Counts, src backend.Array) error {
	return b.tally(counts, src.Len, func(c *call, bins operand) { c.bincount(bins, c.use(src)) })
}

// tally makes a call in which count sorts n elements into bins of 64 bits on the card. Those end up in counts, if they fit.
func (b session) tally(counts backend.Counts, n int, count func(c *call, bins operand)) error {
	return b.run(func(c *call) {
		out := c.writing(counts.Array)
		if out.Size == 8 {
			count(c, operand{Array: out.Array, ptr: out.ptr})
		} else {
			bins := c.scratchFor(intElem, out.Len)
			bins.Name = out.Name
			count(c, bins)
			c.narrowCounts(out, bins, n, counts.Fits)
		}
		c.download(&out)
	})
}

// narrowCounts sets dst to counts of n elements in all, unless fits refuses the largest. Both are on the card.
func (c *call) narrowCounts(dst, counts operand, n int, fits func(count int) error) {
	if fits(n) != nil && c.err == nil {
		c.require(fits(int(c.extremes(counts, false)[1].Key)))
	}
	c.convert(dst, counts)
}

func (c *call) histogram(counts, src operand, lo, hi float64) {
	if !c.notCapturing("waits for the GPU") {
		return
	}
	edges := c.use(edgesFor(c.ctx, src.Kind, lo, hi, counts.Len))
	c.require(c.ctx.Err())
	if c.uploadSmall(&edges); edges.Len == 0 {
		src.Len, src.onHost = 0, false // every T is below lo
	}
	bins, reach := float64(counts.Len), max(-lo, hi)
	scale := bins / (hi - lo)
	// These bound the rounding of an element, and of the four operations, in float64 and in the element's own precision.
	slack := (bins + reach*scale) * 0x1p-48
	quickSlack := slack + bins*0x1p-23
	if edges.Size == 4 {
		quickSlack = slack * 0x1p27
	}
	const maxLocalBins, safe = 8192, 1e30 // as in histogram.cuh; far from the limits of float32
	if bins > maxLocalBins || !(quickSlack < 0.25 && reach < safe && 1/safe < scale && scale < safe) {
		quickSlack = 0
	}
	c.countBins(counts, src, edges.ptr, word(edges.Len), word(math.Float64bits(lo)), word(math.Float64bits(scale)),
		word(math.Float64bits(slack)), word(math.Float32bits(float32(quickSlack))))
}

// uploadSmall is upload for a slice of the library's own. The driver takes a short one at once, with no wait for the card.
func (c *call) uploadSmall(o *operand) {
	const most = 64 << 10
	if c.reserve(o); o.bytes() > most {
		c.upload(o)
	} else if c.err == nil && o.Len > 0 {
		c.queued(c.api.CopyToDevice(o.ptr, o.Bytes, uint64(o.bytes()), c.queue.handle))
	}
}

func (c *call) bincount(counts, src operand) {
	if c.inRange(&src, counts) {
		src.onHost = false
		c.countValues(counts, src)
	}
}

// countValues is countBins with each element as its own bin.
func (c *call) countValues(counts, src operand) { c.countBins(counts, src, 0, 0, 0, 0, 0, 0) }

// countBins fills counts, which are on the card. The words of edges are the last parameters of HISTOGRAM_KERNEL in histogram.cuh.
func (c *call) countBins(counts, src operand, edges ...word) {
	f := c.kernel("histogram_" + src.exactType())
	c.input(&src)
	c.set(counts.ptr, 0, counts.bytes())
	c.inPieces(src.Len, func(lo, hi int) {
		blocks := min(c.blocksFor(ceilDiv(hi-lo, 16)), 12*c.properties.SMs) // two rounds of those that run at once
		c.launch(f, blocks, append([]word{counts.ptr, word(counts.Len), src.at(lo), word(hi - lo)}, edges...)...)
	})
}
