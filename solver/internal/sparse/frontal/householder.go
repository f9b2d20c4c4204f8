package frontal

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const (
	strip = micro.StripRows
	// A panel is this many columns, or twice as many in a front of wideFront columns or more.
	panelCols    = 16
	maxPanelCols = 2 * panelCols
	wideFront    = 400
	// A front with this many times more rows than columns is summed in short runs.
	tallFront = 4
	// A row gives way to the one with the largest entry if the rest of the column is this
	// much larger than its own. That keeps heavy rows from swamping light ones (Powell and Reid 1969).
	pivotRatio = 1 << 8
	// updateCols is the number of columns in a tile of a parallel update.
	updateCols = 8 * strip
)

type qrWorker[T csr.Number] struct {
	*QR[T]
	call     *call.Call
	a        *csr.Matrix[T]
	floor    []T
	bytes    *atomic.Int64 // of the finished fronts
	pivoting bool          // whether to exchange rows, which only a badly scaled matrix needs

	// The front being factored, by columns. Its rows are sorted by their first
	// entry, so that column j is zero from row stair[j] down.
	dense  []T
	height int
	stair  []int32
	made   []reflector[T]

	frontSpace, panelSpace *call.Scratch
	places                 []int32
}

func (w *qrWorker[T]) column(j int) []T { return w.dense[j*w.height : (j+1)*w.height] }

func (w *qrWorker[T]) factorFront(k int) error {
	if err := w.assemble(k); err != nil {
		return err
	}
	w.made = w.made[:0]
	cols, step := len(w.stair), panelCols
	if cols >= wideFront {
		step *= 2
	}
	for lo := 0; lo < cols && len(w.made) < w.height; lo += step {
		if err := w.factorPanel(k, lo, min(lo+step, cols)); err != nil {
			return err
		}
	}
	w.keep(k)
	return w.call.Spend(len(w.dense))
}

// assemble stacks the rows of A that start in front k with its children's contributions.
func (w *qrWorker[T]) assemble(k int) error {
	cols, first := int(w.Height[k]), int(w.First[k])
	w.frontSpace.Reset()
	local := call.Take[int32](w.frontSpace, len(w.frontOrder))
	w.Locate(k, local)
	next := call.Take[int32](w.frontSpace, cols) // the next free row for each first column, and in the end the staircase
	clear(next)
	for j := range w.Width(k) {
		next[j] = int32(len(w.entering.Row(first + j)))
	}
	for _, c := range w.climb.Children.Row(k) {
		child, columns := &w.fronts[c], w.Rows.Row(int(c))
		for _, h := range child.reflectors[child.rank:] {
			next[local[columns[h.column]]]++
		}
	}
	height := 0
	for j, count := range next {
		next[j], height = int32(height), height+int(count)
	}
	// What is kept of the front can be as large again.
	if err := w.call.AffordPeak(float64(w.bytes.Load()) + 2*float64(height)*float64(cols)*float64(raw.SizeOf[T]())); err != nil {
		return err
	}
	dense, slots := call.Take[T](w.frontSpace, height*cols), make([]int32, height)
	clear(dense)
	w.dense, w.height, w.stair, w.fronts[k].slots = dense, height, next, slots

	for j := range w.Width(k) {
		for _, i := range w.entering.Row(first + j) {
			slots[next[j]] = i
			w.placeRow(dense[next[j]:], local, int(i))
			next[j]++
		}
	}
	for _, c := range w.climb.Children.Row(k) {
		child, columns, own := &w.fronts[c], w.Rows.Row(int(c)), w.Width(int(c))
		passed := child.reflectors[child.rank:]
		places, values := w.places[:0], child.contribution.Data
		for j := own; j < len(columns); j++ {
			at := local[columns[j]]
			if g := len(places); g < len(passed) && int(passed[g].column) == j {
				slots[next[at]], places = child.slots[child.rank+g], append(places, next[at])
				next[at]++
			}
			to := w.column(int(at))
			for g, v := range values[:len(places)] {
				*raw.At(to, uint(places[g])) = v
			}
			values = values[len(places):]
		}
		child.contribution.Return()
		child.contribution, w.places = policy.Loan[T]{}, places
	}
	return nil
}

// placeRow copies row i of A into the row of the front that starts at dense[0].
func (w *qrWorker[T]) placeRow(dense []T, local []int32, i int) {
	values, position, singletons, height := w.a.RowValues(i), w.position, w.first.Rows, w.height
	for at, column := range w.a.Row(i)[:len(values)] {
		dense[int(local[int(position[column])-singletons])*height] = values[at]
	}
}

// factorPanel reduces the columns [lo, hi), and applies their reflectors to the
// columns after them as one product I - V·Yᵀ (Bischof and Van Loan 1987). Y takes in the conjugation.
func (w *qrWorker[T]) factorPanel(k, lo, hi int) error {
	top := len(w.made)
	span := int(w.stair[hi-1]) - top // the rows that the panel touches
	if span == 0 {
		return nil
	}
	if hi == len(w.stair) && span <= dotRun {
		w.factorLastPanel(k, lo)
		return nil
	}
	tile := micro.TileCols[T]()
	size := min(hi-lo, span) * span
	w.panelSpace.Reset()
	buffer := call.Take[T](w.panelSpace, 2*size+span*((min(hi-lo, span)+tile-1)/tile*tile))
	vt, yt := buffer[:size], buffer[size:2*size] // a reflector to a row
	var dotsBuffer [maxPanelCols]T
	for j := lo; j < hi; j++ {
		count, reach := len(w.made)-top, int(w.stair[j])-top
		column, dots := w.column(j)[top:top+reach], dotsBuffer[:count]
		if count > 0 {
			pairwiseDotRows(dots, yt, span, column)
			micro.AddRows(column, -1, vt, span, dots)
		}
		h, ok := w.reflect(k, j, hi, column[count:])
		if !ok {
			continue
		}
		if h.pivot != 0 {
			exchangeRows(vt[:count*span], span, count, count+int(h.pivot))
			exchangeRows(yt[:count*span], span, count, count+int(h.pivot))
		}
		if j+1 == len(w.stair) { // no column is left to apply it to
			break
		}
		v, y := vt[count*span:][:span], yt[count*span:][:span]
		clear(v)
		copy(v[count:], column[count:])
		v[count] = 1
		copy(y, v)
		micro.Conjugate(y)
		if count > 0 {
			pairwiseDotRows(dots, vt[count:], span, y[count:reach])
			micro.AddRows(y[:reach], -1, yt, span, dots)
		}
		micro.Scale(y[:reach], h.tau)
	}

	count, rest := len(w.made)-top, len(w.stair)-hi
	if count == 0 || rest == 0 {
		return nil
	}
	y := buffer[2*size:]
	for g := 0; g < count; g += tile {
		micro.Transpose(min(tile, count-g), span, y[g*span:], tile, yt[g*span:], span)
	}
	trailing, height, run := w.dense[hi*w.height+top:], w.height, span
	if height > tallFront*len(w.stair) {
		run = stripRun
	}
	made := w.made[top:]
	if !w.climb.Late[k] {
		applyPanel(trailing, height, rest, span, run, made, y, vt)
		return w.call.Spend(rest * span)
	}
	w.call.Split(rest, updateCols, 2*count*span, func(lo, hi int) {
		applyPanel(trailing[lo*height:], height, hi-lo, span, run, made, y, vt)
	})
	return w.call.Err()
}

// factorLastPanel reduces the columns from lo on. No product is needed after them, so each reflector is applied by itself.
func (w *qrWorker[T]) factorLastPanel(k, lo int) {
	var dots [maxPanelCols]T
	cols, height, tile := len(w.stair), w.height, micro.TileCols[T]()
	for j := lo; j < cols; j++ {
		top := len(w.made)
		v := w.column(j)[top:w.stair[j]]
		h, ok := w.reflect(k, j, cols, v)
		if !ok || h.tau == 0 || j+1 == cols {
			continue
		}
		beta, rest, trailing := v[0], cols-j-1, w.dense[(j+1)*height+top:]
		v[0] = 1
		clear(dots[:rest])
		micro.Conjugate(v)
		micro.DotRows(dots[:rest], 1, trailing, height, v)
		micro.Conjugate(v)
		for g := 0; g < rest; g += strip {
			micro.Strip(min(strip, rest-g), len(v), 1, -h.tau, dots[g:], 1, 1, v, len(v), tile, 1, trailing[g*height:], height)
		}
		v[0] = beta
	}
}

// reflect makes the next reflector from x, which is what is left of column j of front k, unless
// that is empty or dependent. If it exchanges two rows, it does so in the columns before hi.
func (w *qrWorker[T]) reflect(k, j, hi int, x []T) (h reflector[T], ok bool) {
	if len(x) == 0 {
		return h, false
	}
	head, rest := scalar.Abs(x[0]), pairwiseNorm(x[1:])
	if j < w.Width(k) && w.drops(k, j, head, rest) {
		return h, false
	}
	h.column, h.length = int32(j), int32(len(x))
	if w.pivoting && rest > pivotRatio*head {
		top, pivot := len(w.made), micro.IndexMaxAbs(x)
		exchangeRows(w.dense[j*w.height:hi*w.height], w.height, top, top+pivot)
		h.pivot, rest = int32(pivot), pairwiseNorm(x[1:])
	}
	x[0], h.tau = factor.ReflectWithNorm(x, scalar.FromFloat[T](rest))
	w.made = append(w.made, h)
	w.fronts[k].flops += 4 * float64(len(x)) * float64(len(w.stair)-j)
	return h, true
}

// drops reports whether column j of front k is dependent, and records it if so.
// What is left of the column is an entry of magnitude head, and others whose norm is rest.
func (w *qrWorker[T]) drops(k, j int, head, rest float64) bool {
	column := w.First[k] + int32(j)
	floor := scalar.Real(w.floor[w.frontOrder[column]])
	if head > floor || rest > floor || math.Hypot(head, rest) > floor {
		return false
	}
	w.fronts[k].drops = append(w.fronts[k].drops, drop{int32(w.first.Rows) + column, math.Hypot(head, rest)})
	return true
}

// exchangeRows exchanges two rows of a matrix that is stored by columns.
func exchangeRows[T any](columns []T, height, i, other int) {
	for ; other < len(columns); i, other = i+height, other+height {
		columns[i], columns[other] = columns[other], columns[i]
	}
}

// applyPanel makes the reflectors' exchanges in C, and sets Cᵀ -= (Cᵀ·Y)·Vᵀ, where Y is packed in tiles. It sums at most run terms at a time.
func applyPanel[T csr.Number](ct []T, height, cols, span, run int, made []reflector[T], y, vt []T) {
	var product panelProduct[T]
	tile, count := micro.TileCols[T](), len(made)
	exchanges := slices.ContainsFunc(made, func(h reflector[T]) bool { return h.pivot != 0 })
	for j := 0; j < cols; j += strip {
		rows, c := min(strip, cols-j), ct[j*height:]
		for g := 0; exchanges && g < count; g++ {
			if pivot := int(made[g].pivot); pivot != 0 {
				exchangeRows(c[:(rows-1)*height+span], height, g, g+pivot)
			}
		}
		product.set(rows, count, span, run, c, height, y, span*tile)
		micro.Strip(rows, span, count, -1, product[:], maxPanelCols, 1, vt, span, tile, 1, c, height)
	}
}

// keep copies R, the reflectors and the contribution out of the dense front.
func (w *qrWorker[T]) keep(k int) {
	t, cols, own := &w.fronts[k], len(w.stair), w.Width(k)
	t.reflectors = slices.Clone(w.made)
	inR, inVectors, passed := 0, 0, 0
	for _, h := range t.reflectors {
		inVectors += int(h.length)
		if int(h.column) < own {
			t.rank++
			inR += cols - int(h.column)
		} else {
			passed += cols - int(h.column)
		}
	}
	values := make([]T, inR+inVectors)
	t.r, t.vectors = values[:inR], values[inR:]
	vectors := t.vectors
	for g, h := range t.reflectors {
		copy(vectors, w.column(int(h.column))[g:g+int(h.length)])
		vectors[0], vectors = 1, vectors[h.length:]
	}
	w.copyRows(t.r, t.reflectors[:t.rank])
	t.contribution = call.Borrow[T](w.call, passed)
	out, g := t.contribution.Data, t.rank
	for j := own; j < cols; j++ {
		if g < len(t.reflectors) && int(t.reflectors[g].column) == j {
			g++
		}
		out = out[copy(out, w.column(j)[t.rank:g]):]
	}
}

// copyRows fills r with the front's first rows, each from its reflector's column on.
// The front is stored by columns, so it takes four rows at a time from each cache line.
func (w *qrWorker[T]) copyRows(r []T, reflectors []reflector[T]) {
	const group = 4
	cols, height, dense := len(w.stair), w.height, w.dense
	for top := 0; top < len(reflectors); top += group {
		shared := cols // the first column that a whole group has
		if top+group <= len(reflectors) {
			shared = int(reflectors[top+group-1].column)
		}
		var tails [group][]T
		for g, h := range reflectors[top:min(top+group, len(reflectors))] {
			own := r[:shared-int(h.column)]
			for j, at := 0, int(h.column)*height+top+g; j < len(own); j, at = j+1, at+height {
				own[j] = dense[at]
			}
			tails[g], r = r[len(own):], r[cols-int(h.column):]
		}
		n := cols - shared
		r0, r1, r2, r3 := tails[0][:n], tails[1][:n], tails[2][:n], tails[3][:n]
		for j, at := 0, shared*height+top; j < n; j, at = j+1, at+height {
			four := dense[at : at+group : at+group]
			r0[j], r1[j], r2[j], r3[j] = four[0], four[1], four[2], four[3]
		}
	}
}
