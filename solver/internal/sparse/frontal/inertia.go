package frontal

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

const (
	// pivotThreshold bounds the multipliers by its reciprocal. Up to 1/2, a root always has a pivot.
	pivotThreshold = 0.1
	// leastLeafPivot only keeps the update from a leaf finite.
	leastLeafPivot = 0x1p-200
	// inertiaWidth is the most variables that a front brings. They are eliminated one at a time.
	inertiaWidth = 96
)

// An Inertia counts the negative eigenvalues of symmetric matrices of one pattern. By
// Sylvester's law they are as many as the negative pivots of L·D·Lᵀ, which it
// finds by the method of Duff and Reid (1983), and does not keep.
type Inertia struct {
	*etree.Supernodes
	tree     *etree.Tree
	children csr.Pattern
	schedule *etree.Schedule
}

// NewInertia prepares to count for the pattern with the given elimination tree.
func NewInertia(c *call.Call, t *etree.Tree) (*Inertia, error) {
	s := &Inertia{Supernodes: t.Supernodes(relax, inertiaWidth), tree: t}
	work := make([]float64, s.Len())
	for k, height := range s.Height {
		work[k] = 1e4 + float64(height)*float64(height)*float64(s.Width(k)+16)
	}
	s.children, s.schedule = s.Children(), etree.NewSchedule(s.Parent, work)
	return s, s.ListRows(c, t)
}

// A symmetricFront is a dense matrix whose first variables are ready to be
// eliminated. Their rows are whole; the others hold their upper triangle.
type symmetricFront struct {
	variables []int32
	ready     int
	values    policy.Loan[float64]
	delayed   []int // the ready variables for which there was no safe pivot
}

func (t *symmetricFront) row(i int) []float64 {
	return t.values.Data[i*len(t.variables) : (i+1)*len(t.variables)]
}

// Negative returns the number of negative eigenvalues of a, which is equilibrated.
func (s *Inertia) Negative(c *call.Call, a *csr.Matrix[float64]) (int, error) {
	type worker struct {
		call    call.Call
		scratch *call.Scratch
	}
	workers, fronts := make([]worker, c.FixWorkers()), make([]symmetricFront, s.Len())
	for k := range workers {
		workers[k] = worker{c.Serial(), c.Scratch()}
	}
	defer func() {
		for _, w := range workers {
			w.scratch.Release()
		}
		for k := range fronts { // those that no parent took, after a failure
			fronts[k].values.Return()
		}
	}()
	var negative atomic.Int64
	err := s.schedule.Run(c, func(sweep etree.Sweep, k int32) error {
		t, w := &fronts[k], &workers[sweep.Worker]
		for _, child := range s.children.Row(int(k)) {
			if err := sweep.Wait(child); err != nil {
				return err
			}
			for _, i := range fronts[child].delayed {
				t.variables = append(t.variables, fronts[child].variables[i])
			}
		}
		t.ready, t.variables = len(t.variables)+s.Width(int(k)), append(t.variables, s.Rows.Row(int(k))...)
		if err := c.Afford(8 * int64(len(t.variables)) * int64(len(t.variables))); err != nil {
			return err
		}
		w.scratch.Reset()
		s.assemble(&w.call, fronts, int(k), a, call.Take[int32](w.scratch, a.Rows))
		count, err := t.eliminate(&w.call)
		negative.Add(int64(count))
		if s.Parent[k] == csr.None {
			t.values.Return()
			*t = symmetricFront{}
		}
		return err
	})
	return int(negative.Load()), err
}

func (s *Inertia) assemble(c *call.Call, fronts []symmetricFront, k int, a *csr.Matrix[float64], local []int32) {
	t := &fronts[k]
	t.values = call.Borrow[float64](c, len(t.variables)*len(t.variables))
	clear(t.values.Data)
	for at, v := range t.variables {
		local[v] = int32(at)
	}
	for v := s.First[k]; v < s.First[k+1]; v++ {
		i, row := int(s.tree.Order[v]), t.row(int(local[v]))
		values, own := a.RowValues(i), weight(a, i)
		for at, j := range a.Row(i) {
			if u := s.tree.Position[j]; u >= v {
				row[local[u]] += values[at] * own * weight(a, int(j))
			}
		}
	}
	for _, c := range s.children.Row(k) {
		// What a child passes on keeps its order here, so its upper triangle lands in ours.
		child := &fronts[c]
		passed := child.delayed
		for i := child.ready; i < len(child.variables); i++ {
			passed = append(passed, i)
		}
		for at, v := range child.variables {
			child.variables[at] = local[v]
		}
		for n, i := range passed {
			from, to := child.row(i), t.row(int(child.variables[i]))
			for _, j := range passed[n:] {
				to[child.variables[j]] += from[j]
			}
		}
		child.values.Return()
		*child = symmetricFront{}
	}
	for i := range t.ready {
		for j := range i {
			t.row(i)[j] = t.row(j)[i]
		}
	}
}

// weight scales a dense row and its column down, by a power of two. Their entries gather
// sums from all the others, and would otherwise delay every pivot to one dense front.
func weight(a *csr.Matrix[float64], i int) float64 {
	if length := float64(len(a.Row(i))); length*length > 100*float64(a.Rows) {
		return micro.UnitScale(length)
	}
	return 1
}

// eliminate takes all the safe pivots, and returns how many of their eigenvalues are negative.
func (t *symmetricFront) eliminate(c *call.Call) (negative int, err error) {
	rest := len(t.variables) - t.ready
	loan := call.Borrow[float64](c, 2*t.ready*rest)
	defer loan.Return()
	// The rows that were eliminated, and the same times D⁻¹, in the columns that are not ready.
	rows, multipliers := loan.Data[:0:t.ready*rest], loan.Data[t.ready*rest:][:0]
	t.delayed = csr.Widen(csr.Identity(nil, t.ready))
	for failures, at := 0, 0; failures < len(t.delayed); at++ {
		if err := c.Spend(len(t.delayed) * len(t.variables) / 4); err != nil {
			return 0, err
		}
		at %= len(t.delayed)
		block, inverse, size := t.choosePivot(t.delayed[at])
		if failures++; size == 0 {
			continue
		}
		pivots := block[:size]
		if det := inverse[0][0]*inverse[1][1] - inverse[0][1]*inverse[1][0]; size == 2 && det < 0 {
			negative++
		} else if inverse[0][0] < 0 {
			negative += size
		}
		t.delayed = slices.DeleteFunc(t.delayed, func(i int) bool { return slices.Contains(pivots, i) })
		failures, at = 0, max(at-size, -1)
		for n, i := range pivots {
			row := t.row(i)
			for _, other := range t.delayed {
				if m := inverse[n][0]*t.row(block[0])[other] + inverse[n][1]*t.row(block[1])[other]; m != 0 {
					micro.AddScaled(t.row(other), -m, row)
				}
			}
			rows = append(rows, row[t.ready:]...)
			for j := t.ready; j < len(row); j++ {
				multipliers = append(multipliers, inverse[n][0]*t.row(block[0])[j]+inverse[n][1]*t.row(block[1])[j])
			}
		}
		for _, other := range t.delayed {
			t.row(other)[block[0]], t.row(other)[block[1]] = 0, 0
		}
	}
	for i := 0; i < rest && len(rows) > 0; i += strip {
		micro.Strip(min(strip, rest-i), rest-i, len(rows)/rest, -1, multipliers[i:], 1, rest,
			rows[i:], rest, micro.TileCols[float64](), 1, t.values.Data[(t.ready+i)*(len(t.variables)+1):], len(t.variables))
		if err := c.Spend(len(rows)); err != nil {
			return 0, err
		}
	}
	return negative, nil
}

// choosePivot looks for a safe pivot at variable i: its diagonal entry, or the
// block that it makes with its largest ready neighbour. size is 0 if neither is safe.
func (t *symmetricFront) choosePivot(i int) (block [2]int, inverse [2][2]float64, size int) {
	row := t.row(i)
	a := row[i]
	if largest := t.largestBesides(i, i); largest < micro.Tiny[float64]() {
		inverse[0][0] = math.Copysign(min(math.Abs(a), 1), a) // it updates nothing, so only its sign matters
		return [2]int{i, i}, inverse, 1
	} else if math.Abs(a) >= pivotThreshold*largest || math.Abs(a) > leastLeafPivot*largest && isLeaf(row) {
		inverse[0][0] = 1 / a
		return [2]int{i, i}, inverse, 1
	}
	j, b := i, 0.0
	for _, other := range t.delayed {
		if other != i && math.Abs(row[other]) > math.Abs(b) {
			j, b = other, row[other]
		}
	}
	if b == 0 {
		return block, inverse, 0
	}
	c := t.row(j)[j]
	det := a/b*c - b // over b, so that nothing is squared
	inverse = [2][2]float64{{c / b / det, -1 / det}, {-1 / det, a / b / det}}
	u, v := t.largestBesides(i, j), t.largestBesides(j, i)
	for _, r := range inverse {
		if !(pivotThreshold*(math.Abs(r[0])*u+math.Abs(r[1])*v) <= 1) {
			return block, inverse, 0
		}
	}
	return [2]int{i, j}, inverse, 2
}

// isLeaf reports whether a row has only one entry beside its diagonal. Eliminating
// it changes one other diagonal entry, which is stable however small the pivot.
func isLeaf(row []float64) bool {
	entries := 0
	for k := 0; k < len(row) && entries <= 2; k++ {
		if row[k] != 0 {
			entries++
		}
	}
	return entries == 2
}

// largestBesides returns the largest magnitude in row i, outside columns i and j.
func (t *symmetricFront) largestBesides(i, j int) float64 {
	row := t.row(i)
	diagonal, other := row[i], row[j]
	row[i], row[j] = 0, 0
	largest := micro.MaxAbs(row)
	row[i], row[j] = diagonal, other
	return largest
}
