package plan

import (
	"math/bits"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/butterfly"
)

// A panel is n split rows: as many columns as a vector has lanes. A columns transforms panels in place,
// by Cooley and Tukey's method. Each stage cuts every block of rows into as many blocks as its radix.
// A block stands for the frequencies that leave one remainder, so these come out in digit-reversed order.
type columns[F Float] struct {
	kernels *butterfly.Kernels[F]
	n       int
	stride  int // between panels: an odd number of rows, so that they fall in different sets of the cache
	atOnce  int // how many panels to take at a time
	stages  []stage[F]
	rowOf   []int32 // where each frequency is, once every stage but one that stores has run
}

type stage[F Float] struct {
	radix, blocks int
	twiddles      []F // radix-1 numbers for each block
	roots         []F // for a radix that has no pass of its own
}

// isSmooth reports whether n has no prime factor that is too large to be a radix.
func isSmooth(n int) bool {
	for factor := 2; factor <= butterfly.MaxPrime && n > 1; factor++ {
		for n%factor == 0 {
			n /= factor
		}
	}
	return n == 1
}

// radicesOf factors a smooth n. A stage that loads or stores interleaved rows needs a pass, if only one of radix 1.
func radicesOf[F Float](k *butterfly.Kernels[F], n int, loads, stores bool) []int {
	var passes, primes []int
	twos, mostTwos := bits.TrailingZeros(uint(n)), 3
	if k.HasPass(16) {
		mostTwos = 4
	}
	for n >>= twos; twos > 0; {
		share := twos / ceilDiv(twos, mostTwos)
		passes, twos = append(passes, 1<<share), twos-share
	}
	for factor := 3; n > 1; factor += 2 {
		for ; n%factor == 0; n /= factor {
			if k.HasPass(factor) {
				passes = append(passes, factor)
			} else {
				primes = append(primes, factor)
			}
		}
	}
	slices.Sort(passes) // the rows of the first stages are far apart, and compete for the same sets of the cache
	var first []int
	if loads {
		if first = []int{1}; len(passes) > 0 {
			first, passes = passes[:1], passes[1:]
		}
	}
	if stores && len(passes) == 0 {
		passes = []int{1}
	}
	return slices.Concat(first, primes, passes)
}

// costOf estimates the vector instructions for each row of a panel.
func costOf[F Float](k *butterfly.Kernels[F], radices []int) (cost float64) {
	for _, radix := range radices {
		if k.HasPass(radix) {
			cost += 5 + 2*float64(bits.Len(uint(radix-1)))
		} else {
			cost += 12 + 2*float64(radix)
		}
	}
	return cost
}

func newColumns[F Float](k *butterfly.Kernels[F], n int, loads, stores bool) *columns[F] {
	c, radices := &columns[F]{kernels: k, n: n, stride: (n | 1) * k.Row(), atOnce: panelsAtOnce(k, n, panelsBytes)}, radicesOf(k, n, loads, stores)
	remainders := []int{0} // of each block
	for i, radix := range radices {
		s, isStore := stage[F]{radix: radix, blocks: len(remainders)}, stores && i == len(radices)-1
		var next []int
		for block, remainder := range remainders {
			if isStore { // which takes the blocks in the order of their remainders
				remainder = block
			}
			for j := range radix {
				next = append(next, remainder+j*s.blocks)
				if j > 0 {
					s.twiddles = appendRoot(s.twiddles, j*remainder, s.blocks*radix)
				}
			}
		}
		if half := radix / 2; !k.HasPass(radix) {
			for j := range half * half {
				s.roots = appendRoot(s.roots, (j/half+1)*(j%half+1), radix)
			}
		}
		if c.stages = append(c.stages, s); !isStore {
			remainders = next
		}
	}
	c.rowOf = make([]int32, len(remainders))
	for block, remainder := range remainders {
		c.rowOf[remainder] = int32(block)
	}
	return c
}

func appendRoot[F Float](numbers []F, k, n int) []F {
	re, im := root[F](k, n)
	return append(numbers, re, im)
}

func (c *columns[F]) numbersAtOnce() int { return c.atOnce * c.kernels.Lanes * c.n }

func (c *columns[F]) bytes() int { return c.n * (4*raw.SizeOf[F]() + 4) }

// Panels are taken several at a time, so that each visit to a page of memory moves up to
// spanBytes. Together they stay within panelsBytes, which is to fit in the second-level cache.
const (
	spanBytes   = 256
	panelsBytes = 512 << 10
)

func panelsAtOnce[F Float](k *butterfly.Kernels[F], n, bytes int) int {
	rowBytes := k.Row() * raw.SizeOf[F]()
	return max(min(spanBytes/rowBytes, bytes/rowBytes/n), 1)
}

// rowsAhead is how many butterflies ahead the user's rows are prefetched.
const rowsAhead = 2

// ahead returns how far past each row of a matrix to prefetch.
func (c *columns[F]) ahead(stride int, d direction[F]) int {
	switch floats := c.n * stride; {
	case floats*raw.SizeOf[F]() > cachedBytes:
		return rowsAhead * stride
	case d.inBatch:
		return floats
	}
	return 0
}

// load does the first stage, from the leading columns of src into count panels.
func (c *columns[F]) load(panels []F, count int, src []F, srcStride int, d direction[F]) {
	row, radix := c.kernels.Row(), c.stages[0].radix
	apart := c.n / radix
	c.kernels.Pass(butterfly.Load, radix, panels, src, nil, nil, &butterfly.Loop{
		Outer: apart, Inner: count, Ahead: c.ahead(srcStride, d),
		DstRow: apart * row, DstOuter: row, DstInner: c.stride,
		SrcRow: apart * srcStride, SrcOuter: srcStride, SrcInner: row,
	}, 1, d.sign)
}

// inPlace does stages that neither load nor store.
func (c *columns[F]) inPlace(panel []F, stages []stage[F]) {
	row := c.kernels.Row()
	for i := range stages {
		s := &stages[i]
		apart := c.n / (s.blocks * s.radix)
		if s.roots != nil {
			for block := range s.blocks {
				for j := range apart {
					c.kernels.Prime(s.radix, panel[(block*s.radix*apart+j)*row:], apart*row, s.twiddles[2*(s.radix-1)*block:], s.roots)
				}
			}
			continue
		}
		form := butterfly.Twiddled
		if s.blocks == 1 {
			form = butterfly.Plain
		}
		c.kernels.Pass(form, s.radix, panel, panel, s.twiddles, nil, &butterfly.Loop{
			Outer: s.blocks, Inner: apart,
			DstRow: apart * row, DstOuter: s.radix * apart * row, DstInner: row,
			SrcRow: apart * row, SrcOuter: s.radix * apart * row, SrcInner: row,
		}, 1, 1)
	}
}

// finish does the stages from the given one on, from count panels into the leading columns of dst.
func (c *columns[F]) finish(dst []F, dstStride int, panels []F, count, from int, d direction[F]) {
	last := len(c.stages) - 1
	for i := 0; i < count && from < last; i++ {
		c.inPlace(panels[i*c.stride:], c.stages[from:last])
	}
	row, s, form := c.kernels.Row(), &c.stages[last], butterfly.TwiddledStore
	if s.blocks == 1 {
		form = butterfly.PlainStore
	}
	c.kernels.Pass(form, s.radix, dst, panels, s.twiddles, c.rowOf, &butterfly.Loop{
		Outer: s.blocks, Inner: count, Ahead: c.ahead(dstStride, d),
		DstRow: s.blocks * dstStride, DstOuter: dstStride, DstInner: row,
		SrcRow: row, SrcOuter: s.radix * row, SrcInner: c.stride,
	}, d.scale, d.scale*d.sign)
}
