package supernodal

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

const (
	strip = micro.StripRows
	// blockCols is the number of columns worked on at a time: a block of a full panel fits in L2.
	blockCols = 192
	// An update with fewer products than this is faster without a kernel call.
	kernelProducts = 48
	// An update packs its operands if it has at least this many rows and terms.
	packRows, packDepth = 3 * strip, 16
)

// Factors is a Cholesky factor.
type Factors[T csr.Number] struct {
	*Analysis
	values   []T
	minPivot float64
}

// A panel's entries to the left of its diagonal are unspecified.
type panel[T csr.Number] struct {
	values []T
	rows   []int32
	width  int
	first  int32
}

func (f *Factors[T]) panel(k int) panel[T] {
	return panel[T]{f.values[f.offset[k]:f.offset[k+1]], f.Rows.Row(k), f.Width(k), f.First[k]}
}

// Factor factors a, which is Hermitian, finite and within the analyzed graph.
func Factor[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T]) (*Factors[T], error) {
	f := &Factors[T]{Analysis: s, values: make([]T, s.Stored), minPivot: math.Inf(1)}
	scratch.AdviseHugePages(f.values)
	workers := make([]*worker[T], c.FixWorkers())
	defer func() {
		for _, w := range workers {
			if w != nil {
				w.indices.Release()
				w.packed.Release()
			}
		}
	}()
	c.StartStage("factor", a.Rows, s.schedule.Work)
	err := s.schedule.Run(c, func(sweep etree.Sweep, k int32) error {
		if workers[sweep.Worker] == nil {
			workers[sweep.Worker] = newWorker(c, f)
		}
		w, target := workers[sweep.Worker], f.panel(int(k))
		s.Locate(int(k), w.local)
		w.assemble(target, a)
		starts := s.sources.RowValues(int(k))
		for n, source := range s.sources.Row(int(k)) {
			if err := sweep.Wait(source); err != nil {
				return err
			}
			from := f.panel(int(source))
			if err := w.update(target, from, int(starts[n]), s.runEnd(from.rows, int(starts[n]), k)); err != nil {
				return err
			}
		}
		if bad := target.factor(); bad != csr.None {
			return csr.AtColumn(c.Name(), s.Order[target.rows[bad]], solver.ErrNotPositiveDefinite)
		}
		for i := range target.width {
			w.minRoot = min(w.minRoot, scalar.Real(target.values[i*len(target.rows)+i]))
		}
		w.call.Advance(s.work[k])
		return w.call.Spend(len(target.values))
	})
	if err != nil {
		return nil, err
	}
	for _, w := range workers {
		if w != nil {
			f.minPivot = min(f.minPivot, w.minRoot*w.minRoot)
		}
	}
	c.FinishStage()
	return f, nil
}

// MinPivot returns the square of the least entry on U's diagonal.
func (f *Factors[T]) MinPivot() float64 { return f.minPivot }

type worker[T csr.Number] struct {
	call            call.Call
	order, position []int32
	local           []int32 // each row's column in the panel being computed
	places          [blockCols]int32
	product         [strip * blockCols]T
	indices, packed *call.Scratch
	minRoot         float64 // the least entry that it has put on the diagonal
}

func newWorker[T csr.Number](c *call.Call, f *Factors[T]) *worker[T] {
	w := &worker[T]{call: c.Serial(), order: f.Order, position: f.Position, indices: c.Scratch(), packed: c.Scratch(), minRoot: math.Inf(1)}
	w.local = call.Take[int32](w.indices, len(f.Order))
	return w
}

// assemble copies a's entries into the panel, which is zero.
func (w *worker[T]) assemble(target panel[T], a *csr.Matrix[T]) {
	position, local := w.position, w.local
	for r, k := range target.rows[:target.width] {
		row, i := target.values[r*len(target.rows):], int(w.order[k])
		values := a.RowValues(i)
		for at, j := range a.Row(i) {
			if column := position[j]; column >= k {
				row[local[column]] = values[at]
			}
		}
	}
}

// update subtracts S[:, from:to]ᴴ · S[:, from:] from the target, where S is the source.
func (w *worker[T]) update(target, source panel[T], from, to int) error {
	rows, values := source.rows[from:], source.values[from:]
	count, depth, stride, height := to-from, source.width, len(source.rows), len(target.rows)
	if count*depth*len(rows) < kernelProducts {
		for i, row := range rows[:count] {
			out := target.values[int(row-target.first)*height:]
			for j := i; j < len(rows); j++ {
				var sum T
				for at := 0; at < len(values); at += stride {
					sum += scalar.Conj(values[at+i]) * values[at+j]
				}
				out[w.local[rows[j]]] -= sum
			}
		}
		return nil
	}

	tile := micro.TileCols[T]()
	a, aRow, aCol := values, 1, stride
	var packed []T
	if count >= packRows && depth >= packDepth {
		w.packed.Reset()
		buffer := call.Take[T](w.packed, depth*(blockCols+count))
		packed, a, aRow, aCol = buffer[:depth*blockCols], buffer[depth*blockCols:], depth, 1
		micro.Transpose(depth, count, a, depth, values, stride)
	}
	for lo := 0; lo < len(rows); lo += blockCols {
		places := w.places[:min(blockCols, len(rows)-lo)]
		for j, row := range rows[lo : lo+len(places)] {
			places[j] = w.local[row]
		}
		b, bRow, bTile := values[lo:], stride, tile
		if packed != nil {
			micro.Pack(depth, len(places), packed, b, stride)
			b, bRow, bTile = packed, tile, depth*tile
		}
		for i := 0; i < count; i += strip {
			skipped := max(i-lo, 0) / tile // whole tiles to the left of the diagonal
			outRows, outCols := rows[i:min(i+strip, count)], places[skipped*tile:]
			if consecutive(outRows) && consecutive(outCols) {
				out := target.values[int(outRows[0]-target.first)*height+int(outCols[0]):]
				micro.StripConj(len(outRows), len(outCols), depth, -1, a[i*aRow:], aRow, aCol, b[skipped*bTile:], bRow, bTile, 1, out, height)
				continue
			}
			micro.StripConj(len(outRows), len(outCols), depth, 1, a[i*aRow:], aRow, aCol, b[skipped*bTile:], bRow, bTile, 0, w.product[:], blockCols)
			target.subtract(outRows, outCols, &w.product)
		}
		if err := w.call.Spend(count * len(places) * depth / 8); err != nil {
			return err
		}
	}
	return nil
}

func consecutive(rising []int32) bool { return int(rising[len(rising)-1]-rising[0]) == len(rising)-1 }

// subtract scatters a strip of products into the panel, two rows to each load of an index.
func (t *panel[T]) subtract(rows, columns []int32, product *[strip * blockCols]T) {
	for r := 0; r < len(rows); r += 2 {
		first, from := t.values[int(rows[r]-t.first)*len(t.rows):], product[r*blockCols:]
		if r+1 == len(rows) {
			for j, column := range columns {
				*raw.At(first, uint(column)) -= *raw.At(from, uint(j))
			}
			return
		}
		second := t.values[int(rows[r+1]-t.first)*len(t.rows):]
		for j, column := range columns {
			*raw.At(first, uint(column)) -= *raw.At(from, uint(j))
			*raw.At(second, uint(column)) -= *raw.At(from, uint(j)+blockCols)
		}
	}
}

// factor finishes a panel that has had all its updates. It returns the first row whose pivot is not positive, or csr.None.
func (t *panel[T]) factor() int {
	u, height, tile := t.values, len(t.rows), micro.TileCols[T]()
	for lo := 0; lo < height; lo += blockCols { // the first block holds the whole diagonal
		hi := min(lo+blockCols, height)
		for top := 0; top < t.width; top += strip {
			rows := min(strip, t.width-top)
			if start := max(lo, top); top > 0 {
				micro.StripConj(rows, hi-start, top, -1, u[top:], 1, height, u[start:], height, tile, 1, u[top*height+start:], height)
			}
			for i := top; i < top+rows; i++ {
				if lo == 0 && !t.pivot(top, i) {
					return i
				}
				start := max(lo, i+1)
				scale, row := 1/u[i*height+i], u[i*height+start:i*height+hi]
				if i > top && len(row) > 0 {
					micro.StripConj(1, len(row), i-top, -scale, u[top*height+i:], 1, height, u[top*height+start:], height, tile, scale, row, height)
				} else {
					micro.Scale(row, scale)
				}
			}
		}
	}
	return csr.None
}

// pivot finishes diagonal entry i, which lacks the updates of the rows from top on.
func (t *panel[T]) pivot(top, i int) (positive bool) {
	u, height := t.values, len(t.rows)
	d := u[i*height+i]
	for r := top; r < i; r++ {
		d -= scalar.Conj(u[r*height+i]) * u[r*height+i]
	}
	u[i*height+i] = scalar.FromFloat[T](math.Sqrt(scalar.Real(d)))
	return scalar.Real(d) > 0
}
