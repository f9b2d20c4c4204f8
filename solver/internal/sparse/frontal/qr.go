// Package frontal is multifrontal QR with rank detection. Its fronts change size with the values.
package frontal

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// relax merges fronts freely while they are narrow, since each must triangulate its contribution again.
func relax(width int, zeros, stored int64) bool {
	return width <= 4 || width <= 16 && 2*zeros <= stored || 6*zeros <= stored
}

// An Analysis is the tree of fronts for the QR factorization of one pattern.
type Analysis struct {
	*etree.Supernodes         // of the columns after the singletons, numbered from 0
	Order             []int32 // of all the columns
	Method            ordering.Method

	head       singletons
	position   []int32 // the inverse of Order
	frontOrder []int32 // Order without the singletons
	rows       int
	entering   csr.Pattern // for each column, the rows of A that start at it
	climb      *etree.Climb
}

// lateWork is the work of a front that repays a parallel job for each of its panels.
const lateWork = 2e8

// Analyze plans the factorization of a, unless c cannot afford R, or R and the largest front. It orders
// the columns by method after taking out the singletons, or keeps to given if that is not nil.
func Analyze[T csr.Number](c *call.Call, a *csr.Matrix[T], method ordering.Method, given []int32) (*Analysis, error) {
	return analyze(c, a, nil, method, given)
}

func analyze[T csr.Number](c *call.Call, a *csr.Matrix[T], floor []T, method ordering.Method, given []int32) (*Analysis, error) {
	temp := c.Scratch()
	defer temp.Release()
	s := &Analysis{rows: a.Rows, Order: make([]int32, 0, a.Cols)}
	if method != ordering.Natural {
		s.head, s.Order = findSingletons(c, a, floor, s.Order)
	}
	rest, rows, columns := remainder(temp, &a.Pattern, s.head.rows, s.Order)
	t, method, err := ordering.ForQR(c, temp, rest, method, given)
	if err != nil {
		return nil, err
	}
	valueBytes := raw.SizeOf[T]()
	if err := c.Afford(min(t.Entries, 1<<56) * int64(valueBytes)); err != nil {
		return nil, blameDenseRow(err, rest, t.Entries)
	}
	s.Supernodes, s.Method = t.Supernodes(relax, math.MaxInt32), method
	for _, j := range t.Order {
		s.Order = append(s.Order, columns[j])
	}
	s.position, s.frontOrder = csr.Invert(nil, s.Order), s.Order[len(s.head.rows):]
	s.entering = csr.Group(ordering.FirstColumns(temp, rest, t.Position), rest.Cols+1)
	gather(s.entering.Idx, rows, s.entering.Idx)
	largestFront := s.plan()
	if err := c.AffordPeak((float64(t.Entries) + largestFront) * float64(valueBytes)); err != nil {
		return nil, blameDenseRow(err, rest, t.Entries)
	}
	return s, s.ListRows(c, t)
}

// blameDenseRow adds the cause to an error, if one row of a accounts for half of R's entries.
func blameDenseRow(err error, a *csr.Pattern, entries int64) error {
	for i := range a.Rows {
		if length := int64(len(a.Row(i))); length*length >= entries {
			return fmt.Errorf("%w; one row (or column, if the matrix is wide) has %d entries, which makes R dense", err, length)
		}
	}
	return err
}

// plan estimates each front's work, as if the rank were full, and schedules them. It returns the entries in the largest.
func (s *Analysis) plan() (largest float64) {
	work, height := make([]float64, s.Len()), make([]int, s.Len())
	for k, up := range s.Parent {
		height[k] += s.entering.Ptr[s.First[k+1]] - s.entering.Ptr[s.First[k]]
		m, n := float64(height[k]), float64(s.Height[k])
		work[k] = 1e4*min(m, n) + m*n*(min(m, n)+16)
		largest = max(largest, m*n)
		if up != csr.None {
			height[up] += max(min(height[k], int(s.Height[k]))-s.Width(k), 0)
		}
	}
	s.climb = etree.NewClimb(s.Parent, work, func(k int) bool { return work[k] > lateWork })
	return largest
}

// QR is a factorization A·P = Q·R by the multifrontal method (Matstoms 1994;
// Amestoy, Duff and Puglisi 1996). A column that depends on earlier ones gets no
// row in R (Heath 1982), so R has Rank rows, in the shape of a staircase.
type QR[T csr.Number] struct {
	*Analysis
	Rank    int
	Entries int64 // in R
	Bytes   int64
	Flops   float64
	Norms   []T // of A's columns

	first     csr.Matrix[T] // the singletons' rows of R
	fronts    []front[T]
	maxHeight int

	// If the rank is not full, either null and pivots are set, or second is.
	null   []T     // an orthonormal basis of R's null space
	pivots []int32 // the column at which each row of R starts
	second *QR[T]  // of (R·Pᵀ)ᵀ
}

// A front is what remains of one dense factorization. Reflector g starts at row g.
type front[T csr.Number] struct {
	slots      []int32 // the row of A in whose place each of its rows stands
	reflectors []reflector[T]
	vectors    []T // the reflectors', end to end, each with its leading 1
	rank       int // the first so many reflectors gave rows of R
	r          []T // those rows, end to end, each from its reflector's column on
	flops      float64
	drops      []drop

	// The remaining reflectors' rows, in the columns past the front's own, by
	// columns. Each column stops at the last row whose reflector has begun.
	contribution policy.Loan[T]
}

// A reflector first exchanges its first row with the one that is pivot rows further down.
type reflector[T csr.Number] struct {
	column, length int32
	pivot          int32
	tau            T
}

// factorFronts factors a. Column j is dependent if what is left of it has a norm of at most floor[j].
func factorFronts[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], floor []T) (*QR[T], error) {
	first, ok := headRows(s, a, floor)
	if !ok { // these values need an analysis of their own
		var err error
		if s, err = analyze(c, a, floor, s.Method, nil); err != nil {
			return nil, err
		}
		first, _ = headRows(s, a, floor)
	}
	f := &QR[T]{Analysis: s, first: first, fronts: make([]front[T], s.Len())}
	f.Rank, f.Entries = f.first.Rows, int64(len(f.first.Val))
	workers := make([]*qrWorker[T], c.FixWorkers())
	defer func() {
		for _, w := range workers {
			if w != nil {
				w.frontSpace.Release()
				w.panelSpace.Release()
			}
		}
		for k := range f.fronts { // those that no parent took, after a failure or at a root
			f.fronts[k].contribution.Return()
			f.fronts[k].contribution = policy.Loan[T]{}
		}
	}()
	pivoting := !accuracy.WellScaled(c, a)
	var bytes atomic.Int64
	if err := c.Afford(bytes.Add(f.Entries * int64(4+raw.SizeOf[T]()))); err != nil {
		return nil, err
	}
	c.StartStage("factor", a.Cols, s.climb.Total)
	err := s.climb.Run(c, func(c *call.Call, worker, k int) error {
		if workers[worker] == nil {
			workers[worker] = &qrWorker[T]{QR: f, a: a, floor: floor, bytes: &bytes, pivoting: pivoting, frontSpace: c.Scratch(), panelSpace: c.Scratch()}
		}
		w := workers[worker]
		w.call = c
		if err := w.factorFront(k); err != nil {
			return err
		}
		t := &f.fronts[k]
		if !scalar.IsFinite(dot(t.r, t.r)) && csr.FiniteVector(c, "", t.r) != nil { // the first test is far faster
			return csr.AtColumn(c.Name(), s.frontOrder[s.First[k]], fmt.Errorf("%w: R overflows", solver.ErrNotFinite))
		}
		c.Advance(s.climb.Work[k])
		return c.Afford(bytes.Add(int64(len(t.r)+len(t.vectors)+2*len(t.reflectors))*int64(raw.SizeOf[T]()) + 4*int64(len(t.slots))))
	})
	if err != nil {
		return nil, err
	}
	for k := range f.fronts {
		t := &f.fronts[k]
		f.Rank, f.Entries, f.Flops = f.Rank+t.rank, f.Entries+int64(len(t.r)), f.Flops+t.flops
		f.maxHeight = max(f.maxHeight, len(t.slots), int(s.Height[k]))
	}
	f.Bytes = bytes.Load()
	c.FinishStage()
	return f, nil
}
