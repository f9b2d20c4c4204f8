package plan

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/butterfly"
	"github.com/godpp/godpp/policy"
)

// A fourStep sees its input as a matrix (Bailey, 1990). The first pass transforms the columns,
// twiddles them and transposes them into scratch memory. The second transforms the columns of that.
//
// Where a width is no multiple of the lanes, the last panel overlaps the one before it.
type fourStep[F Float] struct {
	first, second           *columns[F] // the height of each is the width of the other's matrix
	firstWhole, secondWhole int         // the panels of each pass, without the one that overlaps
	transposed              int         // the size of all the second pass's panels

	// These have an entry for each column of each of the second pass's panels, which is a row k of the first's.
	// In a panel that starts at column j, lane l is twiddled by the root for k·j times that for k·l.
	order        []int32 // where the row lies in a panel
	coarse, fine []F     // coarse has them all again for each panel of the first pass
}

// split chooses the kernels and the height of the matrix that cost least.
func split[F Float](n int) (kernels *butterfly.Kernels[F], height int) {
	least := math.Inf(1)
	for _, k := range kernelsOf[F]() {
		for low := k.Lanes; low <= n/low; low++ {
			if n%low != 0 {
				continue
			}
			for _, h := range [2]int{low, n / low} {
				w := n / h
				cost := float64(ceilDiv(w, k.Lanes))*float64(h)*(costOf(k, radicesOf(k, h, true, false))+cacheCost(k, h)+turnCost) +
					float64(ceilDiv(h, k.Lanes))*float64(w)*(costOf(k, radicesOf(k, w, false, true))+cacheCost(k, w))
				if cost < least {
					least, kernels, height = cost, k, h
				}
			}
		}
	}
	return kernels, height
}

// turnCost is in the units of costOf.
const turnCost = 16

// cacheCost rises with the height of a panel: a little as it leaves the first-level cache, and steeply beyond the second.
func cacheCost[F Float](k *butterfly.Kernels[F], height int) float64 {
	bytes := float64(height) * float64(max(k.Row()*raw.SizeOf[F](), 64))
	return min(bytes/(8<<10), 4) + bytes/(16<<10)
}

func newFourStep[F Float](c caller, n int) (*fourStep[F], error) {
	k, height := split[F](n)
	f := &fourStep[F]{first: newColumns(k, height, true, false), second: newColumns(k, n/height, false, true)}
	f.firstWhole, f.secondWhole, f.transposed = f.second.n/k.Lanes, height/k.Lanes, f.panels(f.first)*f.second.stride
	if f.isSmall() {
		f.first.atOnce, f.second.atOnce = panelsAtOnce(k, height, smallPanelsBytes), panelsAtOnce(k, f.second.n, smallPanelsBytes)
	}
	var frequencies []int
	for panel := range f.panels(f.first) {
		for lane := range k.Lanes {
			frequency := f.start(f.first, panel) + lane
			frequencies = append(frequencies, frequency)
			f.order = append(f.order, f.first.rowOf[frequency]*int32(k.Row()))
			for l := range k.Lanes {
				f.fine = appendRoot(f.fine, frequency*l, n)
			}
		}
	}
	interleaved := f.fine
	f.fine = make([]F, len(interleaved))
	k.Pass(butterfly.Load, 1, f.fine, interleaved, nil, nil, &butterfly.Loop{Outer: 1, Inner: len(f.order), DstInner: k.Row(), SrcInner: k.Row()}, 1, 1)

	f.coarse = make([]F, 2*len(f.order)*f.panels(f.second))
	return f, each(c, f.panels(f.second), len(f.order), loop(func(panel int) {
		numbers := f.coarse[2*len(f.order)*panel:][:0]
		for _, frequency := range frequencies {
			numbers = appendRoot(numbers, frequency*f.start(f.second, panel), n)
		}
	}))
}

// A loop is a step that may allocate.
type loop func(i int)

func (l loop) do(_ caller, lo, hi int) error {
	for i := lo; i < hi; i++ {
		l(i)
	}
	return nil
}

// panels returns how many panels cover a width that is the height of other.
func (f *fourStep[F]) panels(other *columns[F]) int { return ceilDiv(other.n, other.kernels.Lanes) }

// start returns the first column of one of those panels.
func (f *fourStep[F]) start(other *columns[F], panel int) int {
	return min(panel*other.kernels.Lanes, other.n-other.kernels.Lanes)
}

func (f *fourStep[F]) bytes() int {
	return f.first.bytes() + f.second.bytes() + (len(f.coarse)+len(f.fine))*raw.SizeOf[F]() + 4*len(f.order)
}

func (f *fourStep[F]) isSmall() bool { return f.first.n*f.second.n <= cachedBytes/(2*raw.SizeOf[F]()) }

func (f *fourStep[F]) space() int {
	if f.isSmall() {
		return f.transposed + f.first.atOnce*f.first.stride
	}
	return f.transposed
}

// smallPanelsBytes keeps a short transform's panels in the first-level cache.
const smallPanelsBytes = 8 << 10

func (f *fourStep[F]) transform(c caller, dst, src, space []F, d direction[F]) error {
	if f.isSmall() {
		f.firstPass(space, space[f.transposed:], src, 0, f.firstWhole, d)
		f.secondPass(dst, space, 0, f.secondWhole, d)
		return nil
	}
	if err := each(c, ceilDiv(f.firstWhole, f.first.atOnce), f.first.numbersAtOnce(), firstStep[F]{f, space, src, d}); err != nil {
		return err
	}
	return each(c, ceilDiv(f.secondWhole, f.second.atOnce), f.second.numbersAtOnce(), secondStep[F]{f, dst, space, d})
}

type firstStep[F Float] struct {
	*fourStep[F]
	between, src []F
	direction    direction[F]
}

func (s firstStep[F]) do(c caller, lo, hi int) error {
	atOnce := s.first.atOnce
	panels := policy.Borrow[F](c.Policy, atOnce*s.first.stride)
	defer panels.Return()
	s.firstPass(s.between, panels.Data, s.src, lo*atOnce, min(hi*atOnce, s.firstWhole), s.direction)
	return nil
}

type secondStep[F Float] struct {
	*fourStep[F]
	dst, between []F
	direction    direction[F]
}

func (s secondStep[F]) do(_ caller, lo, hi int) error {
	atOnce := s.second.atOnce
	s.secondPass(s.dst, s.between, lo*atOnce, min(hi*atOnce, s.secondWhole), s.direction)
	return nil
}

// firstPass does the whole panels from lo up to hi. If those are the last, it then does
// the overlapping one, so that the rows which are written twice always end up the same.
func (f *fourStep[F]) firstPass(transposed, panels, src []F, lo, hi int, d direction[F]) {
	k, atOnce := f.first.kernels, f.first.atOnce
	do := func(first, count int) {
		column := f.start(f.second, first)
		f.first.load(panels, count, src[2*column:], 2*f.second.n, d)
		for i := range count {
			panel := panels[i*f.first.stride:]
			f.first.inPlace(panel, f.first.stages[1:])
			k.Turn(transposed[(column+i*k.Lanes)*k.Row():], f.second.stride, panel, f.order, f.coarse[2*len(f.order)*(first+i):], f.fine)
		}
	}
	for ; lo < hi; lo += atOnce {
		do(lo, min(atOnce, hi-lo))
	}
	if rest := f.second.n - hi*k.Lanes; 0 < rest && rest < k.Lanes {
		do(hi, 1)
	}
}

// secondPass takes its panels as firstPass does.
func (f *fourStep[F]) secondPass(dst, transposed []F, lo, hi int, d direction[F]) {
	lanes, atOnce := f.first.kernels.Lanes, f.second.atOnce
	do := func(first, count int) {
		f.second.finish(dst[2*f.start(f.first, first):], 2*f.first.n, transposed[first*f.second.stride:], count, 0, d)
	}
	for ; lo < hi; lo += atOnce {
		do(lo, min(atOnce, hi-lo))
	}
	if rest := f.first.n - hi*lanes; 0 < rest && rest < lanes {
		do(hi, 1)
	}
}
