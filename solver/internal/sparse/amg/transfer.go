package amg

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// maxWeights is the most aggregates that an unknown is interpolated from. Without a limit, one dense row would make the next level dense.
const maxWeights = 12

// prolongator returns the matrix whose columns are the pieces of the smooth vector on the aggregates, over their norms. If
// smoothed, each has had a step of damped Jacobi, with the weak couplings moved to the diagonal so that the pieces still add up.
func prolongator(c *call.Call, s *strength, p partition, norms []float64, smoothed bool) *matrix {
	const damping = 1.6 // more than the usual 4/3, since the bound below is loose
	return buildRows(c, rowJob(c, s.matrix), p.count, math.MaxInt, func(_ *call.Call, w *worker, i int) {
		own, row := p.of[i], &w.row
		if own == csr.None {
			return
		}
		row.add(own, 0)
		var strong, total float64 // the pulls, and minus the row's share of the smooth vector's energy
		for at := s.Ptr[i]; at < s.Ptr[i+1] && smoothed; at++ {
			pull := s.pull(i, at)
			if total += pull; pull >= s.least[i] && p.of[s.Idx[at]] != csr.None {
				strong += pull
				row.add(p.of[s.Idx[at]], pull)
			}
		}
		columns := row.columns()
		if len(columns) > maxWeights {
			slices.SortFunc(columns[1:], func(a, b int32) int { return cmp.Or(cmp.Compare(row.sums[b], row.sums[a]), int(a-b)) })
			for _, group := range columns[maxWeights:] {
				strong -= row.sums[group]
				row.sums[group] = 0
			}
		}
		if strong <= 0 {
			row.sums[own] = s.smooth[i] / norms[own]
			return
		}
		// The step is over the sum of the magnitudes in the row, which bounds the eigenvalues as Gershgorin's discs do.
		diagonal := strong + max(-total, 0)
		step := damping / (diagonal + strong)
		row.sums[own] += max(1/step-diagonal, 0)
		for _, group := range columns {
			row.sums[group] *= step * s.smooth[i] / norms[group]
		}
	})
}

// galerkin returns R·A·P, or nil if that has more entries than the budget. It takes a row of R·A at a time.
func galerkin(c *call.Call, r, a, p *matrix, budget int) *matrix {
	job := rowJob(c, r)
	const maxWorkers = 16 // each keeps a row as long as A's
	job.TileSize = job.TileSize/4 + 1
	job.MinPerWorker = max(job.TileSize, job.N/maxWorkers)
	return buildRows(c, job, p.Cols, budget, func(c *call.Call, w *worker, i int) {
		if w.fine.sums == nil {
			w.fine = newAccumulator(a.Cols)
		}
		for at := r.Ptr[i]; at < r.Ptr[i+1]; at++ {
			if c.Spend(w.fine.addRow(r.Val[at], a, r.Idx[at])) != nil {
				break
			}
		}
		for _, j := range w.fine.columns() {
			w.row.addRow(w.fine.take(j), p, j)
		}
		w.fine.count = 0
	})
}

// An accumulator is a sparse row that is being summed.
type accumulator struct {
	sums  []float64
	seen  []uint8
	list  []int32 // the columns that have been seen, and room for one more
	count uint
}

func newAccumulator(cols int) accumulator {
	return accumulator{sums: make([]float64, cols), seen: make([]uint8, cols), list: make([]int32, cols+1)}
}

func (a *accumulator) columns() []int32 { return a.list[:a.count] }

func (a *accumulator) add(j int32, v float64) {
	a.list[a.count] = j
	a.count += uint(1 - a.seen[j])
	a.seen[j] = 1
	a.sums[j] += v
}

// addRow adds a multiple of m's row i, and returns its length. It has no branch for the processor to guess wrong.
func (a *accumulator) addRow(factor float64, m *matrix, i int32) int {
	sums, seen, list, count := a.sums, a.seen, a.list, a.count
	columns, values := m.Row(int(i)), m.RowValues(int(i))
	for k, j := range columns {
		*raw.At(list, count) = j
		count += uint(1 - *raw.At(seen, uint(j)))
		*raw.At(seen, uint(j)) = 1
		*raw.At(sums, uint(j)) += factor * *raw.At(values, uint(k))
	}
	a.count = count
	return len(columns)
}

// take returns the sum in column j, and clears it.
func (a *accumulator) take(j int32) float64 {
	sum := a.sums[j]
	a.sums[j], a.seen[j] = 0, 0
	return sum
}

// A worker is the scratch of one goroutine of buildRows.
type worker struct {
	row, fine accumulator
	idx       []int32
	val       []float64
	_         [64]byte // keeps the next worker off this one's cache lines
}

// buildRows makes a matrix, with unsorted rows and no zeros, in one pass: sum leaves
// row i in the worker's row. It returns nil if c fails or the entries pass the budget.
func buildRows(c *call.Call, job policy.Job, cols, budget int, sum func(c *call.Call, w *worker, i int)) *matrix {
	m := &matrix{Pattern: csr.Pattern{Rows: job.N, Cols: cols, Ptr: make([]int, job.N+1)}}
	workers, tiles := make([]worker, c.Workers()), make([]matrix, job.Tiles())
	var entries atomic.Int64
	run(c, job, func(t policy.Tile) {
		w, own := &workers[t.Worker], c.Serial()
		if entries.Load() > int64(budget) {
			return
		}
		if w.row.sums == nil {
			w.row = newAccumulator(cols)
		}
		idx, val := w.idx[:0], w.val[:0]
		for i := t.Lo; i < t.Hi; i++ {
			sum(&own, w, i)
			for _, j := range w.row.columns() {
				if v := w.row.take(j); v != 0 {
					idx, val = append(idx, j), append(val, v)
				}
			}
			w.row.count, m.Ptr[i+1] = 0, len(idx)
		}
		w.idx, w.val, tiles[t.Index].Idx, tiles[t.Index].Val = idx, val, slices.Clone(idx), slices.Clone(val)
		entries.Add(int64(len(idx)))
	})
	if c.Err() != nil || entries.Load() > int64(budget) {
		return nil
	}
	starts := make([]int, len(tiles)+1)
	for t, tile := range tiles {
		starts[t+1] = starts[t] + len(tile.Idx)
	}
	m.Idx, m.Val = make([]int32, entries.Load()), make([]float64, entries.Load())
	run(c, job, func(t policy.Tile) {
		copy(m.Idx[starts[t.Index]:], tiles[t.Index].Idx)
		copy(m.Val[starts[t.Index]:], tiles[t.Index].Val)
		for i := t.Lo; i < t.Hi; i++ {
			m.Ptr[i+1] += starts[t.Index]
		}
	})
	return m
}
