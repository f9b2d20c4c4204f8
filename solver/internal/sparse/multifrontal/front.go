package multifrontal

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const (
	strip = micro.StripRows
	// maxWidth is the most pivots in a panel, but for the second half of a 2x2 pivot.
	maxWidth = 96
	// maxBatch is the most candidates that are brought up to date together.
	maxBatch = 2 * strip
	// batchRows is the height of a tile of that work.
	batchRows = 192
	// Up to directOrder, what is left of a front is updated without packing.
	directOrder = 128
)

// A front is one worker's dense matrix, stored by columns. If it is symmetric, only its lower triangle counts.
//
// Pivots are taken in panels, by Crout's method: the front stays as it is, while a
// candidate's column is copied out and given the updates of the panel so far. So a candidate
// that fails leaves no trace, and any other can take its place. A full panel updates the front in one product.
type front[T scalar.Number] struct {
	*elimination[T]
	symmetric, conjugates bool

	call        *call.Call
	index       int // of its supernode
	order       int
	ready, done int     // the first so many variables can be eliminated, and have been
	rows, cols  []int32 // the variables; one list if it is symmetric
	sharesLists bool    // whether those must be copied before they change
	values      []T
	origins     []int // where row 0 of each column would be in values
	stride      int   // of the panel and the first band

	// The panel holds a column of L and a row of U for each pivot from start on. For a symmetric front, U is D·Lᴴ.
	start, width int
	lower, upper []T
	diagonal     [maxWidth + 1]T // of U or D
	subdiagonal  [maxWidth + 1]T // of D; not zero at the start of a 2x2 pivot
	// It also holds the candidates from done up to loaded, with the updates of the pivots before updated.
	loaded, updated, batch int
	negatives              int64

	space    policy.Loan[T]
	locals   policy.Loan[int32]
	local    []int32 // each variable's place, as assembled
	incoming []incoming[T]
	places   []int32
	runs     []run
}

func newFront[T scalar.Number](c *call.Call, e *elimination[T]) *front[T] {
	f := &front[T]{elimination: e, symmetric: e.symmetry != Unsymmetric, conjugates: e.symmetry == Hermitian}
	f.locals = call.Borrow[int32](c, len(e.colOrder))
	f.local = f.locals.Data
	return f
}

func (f *front[T]) release() {
	f.negative.Add(f.negatives)
	f.space.Return()
	f.locals.Return()
}

// reserve finds room for a front of f.order, unless its pivots would pass the memory limit.
func (f *front[T]) reserve() error {
	if need := frontSize[T](f.symmetry, f.order); need > int64(len(f.space.Data)) {
		if err := f.call.Afford(bytesOf(triangleSize(f.order, f.order), raw.SizeOf[T]())); err != nil {
			return err
		}
		if err := f.call.AffordPeak(f.peakBytes(f.order)); err != nil {
			return err
		}
		planned := min(frontSize[T](f.symmetry, f.maxEarlyHeight), 4*need)
		if f.climb.Late[f.index] {
			planned = frontSize[T](f.symmetry, f.maxHeight)
		}
		room := max(need, planned)
		f.space.Return()
		f.space = policy.Loan[T]{}
		if room += room / 8; bytesOf(room, raw.SizeOf[T]()) > math.MaxInt/2 {
			return f.call.Afford(math.MaxInt64)
		}
		f.space = call.Borrow[T](f.call, int(room))
	}
	f.stride = linalg.PaddedStride[T](f.order)
	panels := (f.ready + maxWidth - 1) / maxWidth
	f.width = (f.ready + panels - 1) / panels
	space, size := f.space.Data, (f.width+1)*f.stride
	f.lower, f.upper, f.values = space[:size], space[size:2*size], space[2*size:]
	f.start, f.done, f.loaded, f.batch = 0, 0, 0, maxBatch
	f.placeColumns()
	return nil
}

// inPanel returns the column in f.lower, or the row in f.upper, that belongs to position k.
func (f *front[T]) inPanel(side []T, k int) []T { return side[(k-f.start)*f.stride:][:f.order] }

// fail places an error at the candidate's column.
func (f *front[T]) fail(cause error) error {
	return csr.AtColumn(f.call.Name(), f.colOrder[f.cols[f.done]], cause)
}

// eliminate takes all the safe pivots. Candidates that fail go last, and are tried again if others then succeed.
func (f *front[T]) eliminate() error {
	for again := true; again; {
		firstFailure := f.ready
		for untried := f.ready; f.done < untried; {
			k := f.done
			if f.loaded <= k {
				f.load(k, min(f.batch, untried-k, f.start+f.width-k))
				f.batch = min(2*f.batch, maxBatch)
			}
			if err := f.pivot(); err != nil {
				return err
			}
			if f.done == k {
				untried, firstFailure = untried-1, min(firstFailure, k)
				f.exchange(k, untried)
				f.dropCandidates()
			}
			if f.done-f.start >= f.width {
				if err := f.closePanel(); err != nil {
					return err
				}
			}
			if err := f.call.Spend((f.order - k) * (k - min(f.start, k) + 4) / 4); err != nil {
				return err
			}
		}
		again = firstFailure < f.done && f.done < f.ready
	}
	return f.closePanel()
}

// dropCandidates forgets those in the panel, after an exchange. More exchanges are likely, so the next batch is small.
func (f *front[T]) dropCandidates() { f.loaded, f.batch = 0, 2 }

// load puts count candidates from position k on in the panel, with the updates of all its pivots.
func (f *front[T]) load(k, count int) {
	f.loaded, f.updated = k+count, f.done
	if height := f.order - k; height <= batchRows {
		f.loadRows(k, count, k, f.order)
	} else {
		cost := count * (f.done - f.start + call.ElementWork) * f.symmetry.triangles()
		f.call.Split(height, batchRows, cost, func(lo, hi int) { f.loadRows(k, count, k+lo, k+hi) })
	}
}

func (f *front[T]) loadRows(k, count, lo, hi int) {
	for j := k; j < k+count; j++ {
		copy(f.inPanel(f.lower, j)[lo:hi], f.column(j)[lo:])
	}
	f.subtract(f.lower, f.upper, k, count, f.start, lo, hi)
	if !f.symmetric {
		micro.Transpose(hi-lo, count, f.upper[(k-f.start)*f.stride+lo:], f.stride, f.values[lo*f.stride+k:], f.stride)
		f.subtract(f.upper, f.lower, k, count, f.start, lo, hi)
	}
}

// subtract gives the entries [lo, hi) of count candidates from position k on, in one
// side of the panel, the updates of the pivots from first on.
func (f *front[T]) subtract(side, other []T, k, count, first, lo, hi int) {
	if first == f.done {
		return
	}
	from, stride := (first-f.start)*f.stride, f.stride
	for j := k; j < k+count; j += strip {
		micro.Strip(min(strip, k+count-j), hi-lo, f.done-first, -1, other[from+j:], 1, stride,
			side[from+lo:], stride, micro.TileCols[T](), 1, side[(j-f.start)*stride+lo:], stride)
	}
}

// catchUp gives the first candidate the updates of its own batch, and returns it from the diagonal on.
func (f *front[T]) catchUp(side, other []T) []T {
	k, count := f.done, f.done-f.updated
	from, own := (f.updated-f.start)*f.stride+k, f.inPanel(side, k)[k:]
	if len(own) < longVector {
		for ; count > 0; count, from = count-1, from+f.stride {
			if weight := other[from]; weight != 0 {
				for i, v := range side[from:][:len(own)] {
					own[i] -= weight * v
				}
			}
		}
		return own
	}
	var weights [maxBatch]T
	micro.Gather(weights[:count], other[from:], f.stride)
	micro.AddRows(own, -1, side[from:], f.stride, weights[:count])
	return own
}

// closePanel stores the panel's pivots, and gives their updates to the rest of the front.
func (f *front[T]) closePanel() error {
	width, k, stride := f.done-f.start, f.done, f.stride
	if width == 0 {
		return nil
	}
	if f.keep {
		if err := f.storePanel(); err != nil {
			return err
		}
	}
	f.start, f.loaded = k, 0
	rest := f.order - k
	for j := k; j < f.order && rest > directOrder; j = f.symmetry.bandEnd(j, f.order) {
		band := f.restOfBand(j)
		u, l := linalg.ColMajor(band.Rows, width, f.upper[j:], stride), linalg.RowMajor(width, band.Cols, f.lower[j:], stride)
		if f.symmetric {
			linalg.SubtractUpper(f.call, 0, band, u, l)
		} else {
			linalg.Mul(f.call, band, -1, u, l, 1)
		}
	}
	if 0 < rest && rest <= directOrder {
		bandStride := f.restOfBand(k).RowStride
		for j, top := k, k; j < f.order; j += strip {
			if f.symmetric {
				top = j
			}
			micro.Strip(min(strip, f.order-j), f.order-top, width, -1, f.upper[j:], 1, stride,
				f.lower[top:], stride, micro.TileCols[T](), 1, f.values[f.origins[j]+top:], bandStride)
		}
	}
	f.call.Advance(f.climb.Work[f.index] * float64(width) / float64(f.ready))
	return f.call.Err()
}

func (f *front[T]) storePanel() error {
	width, order := f.done-f.start, f.order-f.start
	values, err := f.allocate(f.symmetry.panelSize(width, order))
	if err != nil {
		return err
	}
	p := panel[T]{rows: f.rows[f.start:], cols: f.cols[f.start:], values: values, width: width}
	f.results[f.index].panels, f.sharesLists = append(f.results[f.index].panels, p), true
	if copy(p.diagonal(), f.diagonal[:]); f.symmetric {
		copy(p.subdiagonal(), f.subdiagonal[:])
	}
	if f.call.Parallel(width, order, 4*call.ElementWork) {
		f.call.Each(width, maxBatch, func(_ *call.Call, lo, hi int) { f.copyPivots(p, lo, hi) })
	} else {
		f.copyPivots(p, 0, width)
	}
	return nil
}

func (f *front[T]) copyPivots(p panel[T], lo, hi int) {
	for n := range f.symmetry.triangles() {
		t, side := p.triangle(n == 1), f.lower
		if n == 1 {
			side = f.upper
		}
		for i := lo; i < hi; i++ {
			from := f.inPanel(side, f.start+i)
			copy(t.within(i), from[f.start+i+1:])
			copy(t.beyond(i), from[f.done:])
		}
	}
}

// newLists replaces the lists of variables by unshared ones, with unspecified contents.
func (f *front[T]) newLists() {
	lists := make([]int32, f.symmetry.triangles()*f.order)
	f.rows, f.cols, f.sharesLists = lists[:f.order], lists[len(lists)-f.order:], false
}

// ownLists comes before a change to the lists of variables.
func (f *front[T]) ownLists() {
	if rows, cols := f.rows, f.cols; f.sharesLists {
		f.newLists()
		copy(f.rows, rows)
		copy(f.cols, cols)
	}
}

// swapAcross exchanges the elements i and j of count vectors that are stride apart.
func swapAcross[T any](vectors []T, stride, count, i, j int) {
	for ; count > 0; count, i, j = count-1, i+stride, j+stride {
		vectors[i], vectors[j] = vectors[j], vectors[i]
	}
}

// exchangeRows exchanges two rows of an unsymmetric front, and of the first candidate's column.
func (f *front[T]) exchangeRows(i, j int) {
	f.ownLists()
	f.rows[i], f.rows[j] = f.rows[j], f.rows[i]
	swapAcross(f.values[f.done*f.stride:], f.stride, f.order-f.done, i, j)
	swapAcross(f.lower, f.stride, f.done-f.start+1, i, j)
}

// exchange exchanges the rows and the columns at the positions i ≤ j, in the first candidate's column too.
func (f *front[T]) exchange(i, j int) {
	if i == j {
		return
	}
	f.ownLists()
	f.cols[i], f.cols[j] = f.cols[j], f.cols[i]
	swapAcross(f.upper, f.stride, f.done-f.start, i, j)
	first, second := f.column(i), f.column(j)
	if !f.symmetric {
		micro.Swap(first[f.done:], second[f.done:])
		f.exchangeRows(i, j)
		return
	}
	swapAcross(f.lower, f.stride, f.done-f.start+1, i, j)
	for k := f.done; k < i; k++ {
		column := f.column(k)
		column[i], column[j] = column[j], column[i]
	}
	first[i], second[j], first[j] = second[j], first[i], mirror(f.symmetry, first[j])
	for r := i + 1; r < j; r++ {
		across := &f.values[f.origins[r]+j]
		first[r], *across = mirror(f.symmetry, *across), mirror(f.symmetry, first[r])
	}
	micro.Swap(first[j+1:], second[j+1:])
}
