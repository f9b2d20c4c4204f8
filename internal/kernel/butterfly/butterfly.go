// Package butterfly has the inner loops of the fast Fourier transform.
//
// They transform several columns of a matrix at once, one in each lane of a vector.
// So a row is a vector of complex numbers. A user's rows are interleaved: each real part is beside its
// imaginary part. In between, rows are split: a vector of real parts, then one of imaginary parts,
// in an order of lanes that only this package knows. All lengths and strides count floats.
package butterfly

import "github.com/godpp/godpp/internal/base/raw"

//go:generate go run -C ../../gen ./butterfly ../kernel/butterfly

// Float is the type of a complex number's parts.
type Float interface{ float32 | float64 }

const (
	// MaxRadix is the largest radix of a [Kernels.Pass].
	MaxRadix = 16
	// MaxPrime is the largest radix of [Kernels.Prime].
	MaxPrime = 61
)

// A Form says what a pass does beside its butterflies.
type Form int

// A twiddled pass first multiplies each row but the first by a twiddle. Each outer step has its own.
const (
	Load          Form = iota // reads interleaved rows, and multiplies their imaginary parts by im
	Plain                     // from split rows to split rows, in place or not
	Twiddled                  // the same, with twiddles
	PlainStore                // writes interleaved rows, with their parts multiplied by re and im
	TwiddledStore             // the same, with twiddles

	forms
)

// A Loop places the butterflies of a pass. The one at steps o and i reads the rows at
// o·SrcOuter + i·SrcInner + r·SrcRow, and writes likewise. A form that stores reads at order[o] in place of o.
type Loop struct {
	Outer, Inner               int
	DstRow, DstOuter, DstInner int
	SrcRow, SrcOuter, SrcInner int
	Ahead                      int // how far past an interleaved row to prefetch, or 0
}

type pass[F Float] func(dst, src, twiddles []F, order []int32, l *Loop, re, im F)

// Kernels are the routines for vectors of one width.
type Kernels[F Float] struct {
	Lanes int

	passes   [MaxRadix + 1][forms]pass[F]
	turn     func(dst, src, twiddles, fine []F, order []int32, dstStep int)
	prime    func(rows, twiddles, roots []F, stride, radix int)
	multiply func(dst, src, twiddles []F, sign, re, im F)
}

// A Set holds the kernels of each precision that an instruction set can run, from the widest down to one lane.
type Set struct {
	Single []*Kernels[float32]
	Double []*Kernels[float64]
}

var portableSet = Set{[]*Kernels[float32]{portable[float32]()}, []*Kernels[float64]{portable[float64]()}}

// Active returns the kernels of the active instruction set.
func Active() *Set {
	if set := routineSets.Active(); set != nil {
		return set
	}
	return &portableSet
}

// Row returns the length of a row.
func (k *Kernels[F]) Row() int { return 2 * k.Lanes }

// HasPass reports whether Pass takes the radix. It takes 1 to 5, 8, and perhaps 16.
func (k *Kernels[F]) HasPass(radix int) bool {
	return radix <= MaxRadix && k.passes[radix][Load] != nil
}

// Pass does at least one butterfly. If the form stores, order is a permutation of the outer steps.
func (k *Kernels[F]) Pass(form Form, radix int, dst, src, twiddles []F, order []int32, l *Loop, re, im F) {
	_ = dst[(l.Outer-1)*l.DstOuter+(l.Inner-1)*l.DstInner+(radix-1)*l.DstRow+k.Row()-1]
	_ = src[(l.Outer-1)*l.SrcOuter+(l.Inner-1)*l.SrcInner+(radix-1)*l.SrcRow+k.Row()-1]
	// No pass keeps l, but the compiler cannot know that, and would move it to the heap.
	address := raw.AddressOf(l)
	k.passes[radix][form](dst, src, twiddles, order, *raw.Pointer[*Loop](&address), re, im)
}

// Prime does one twiddled butterfly of an odd radix, in place on split rows. For j and k
// from 1 to radix/2, roots has exp(-2πi·jk/radix), by rows. The work is O(radix²).
func (k *Kernels[F]) Prime(radix int, rows []F, stride int, twiddles, roots []F) {
	_, _ = rows[(radix-1)*stride+k.Row()-1], roots[radix/2*(radix-1)-1]
	k.prime(rows, twiddles[:2*(radix-1)], roots, stride, radix)
}

// Turn twiddles and transposes square blocks of split rows. Row i starts at src[order[i]], and is
// multiplied by number i of twiddles and by split row i of fine. The blocks go to dst, dstStep apart.
func (k *Kernels[F]) Turn(dst []F, dstStep int, src []F, order []int32, twiddles, fine []F) {
	_, _, _ = dst[(len(order)/k.Lanes-1)*dstStep+k.Lanes*k.Row()-1], twiddles[2*len(order)-1], fine[len(order)*k.Row()-1]
	k.turn(dst, src, twiddles, fine, order, dstStep)
}

// Multiply sets each interleaved number of dst to the product of those in a and b. It first
// multiplies the imaginary parts of a by sign, and at last the parts of the product by re and im.
func (k *Kernels[F]) Multiply(dst, a, b []F, sign, re, im F) {
	whole := len(dst) &^ (k.Row() - 1)
	if whole > 0 {
		k.multiply(dst[:whole], a[:whole], b[:whole], sign, re, im)
	}
	multiply(dst[whole:], a[whole:], b[whole:], sign, re, im)
}

func prime[F Float](rows, twiddles, roots []F, stride, radix int) {
	twiddled := func(j int) (re, im F) {
		x, w := rows[j*stride:][:2], twiddles[2*(j-1):][:2]
		return x[0]*w[0] - x[1]*w[1], x[1]*w[0] + x[0]*w[1]
	}
	var space [MaxPrime / 2]struct{ sumRe, sumIm, differenceRe, differenceIm F }
	folded, firstRe, firstIm := space[:radix/2], rows[0], rows[1]
	for j := range folded {
		aRe, aIm := twiddled(j + 1)
		bRe, bIm := twiddled(radix - 1 - j)
		f := &folded[j]
		f.sumRe, f.sumIm, f.differenceRe, f.differenceIm = aRe+bRe, aIm+bIm, aRe-bRe, aIm-bIm
		rows[0], rows[1] = rows[0]+f.sumRe, rows[1]+f.sumIm
	}
	for k := 1; k <= len(folded); k++ {
		evenRe, evenIm, oddRe, oddIm := firstRe, firstIm, F(0), F(0)
		for _, f := range folded {
			cos, sin := roots[0], roots[1]
			evenRe, evenIm, oddRe, oddIm = evenRe+cos*f.sumRe, evenIm+cos*f.sumIm, oddRe+sin*f.differenceRe, oddIm+sin*f.differenceIm
			roots = roots[2:]
		}
		low, high := rows[k*stride:][:2], rows[(radix-k)*stride:][:2]
		low[0], low[1], high[0], high[1] = evenRe-oddIm, evenIm+oddRe, evenRe+oddIm, evenIm-oddRe
	}
}
