package multifrontal

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Factors is a finished factorization of a scaled and permuted matrix.
type Factors[T scalar.Number] struct {
	*Analysis
	scaling[T]
	Negative int // eigenvalues of D, if the matrix is Hermitian

	panels []panel[T] // in the order of their pivots
	blocks []block
	above  csr.Matrix[T] // by variables, and scaled
	size   size
}

// A size is the cost of some panels.
type size struct {
	values, indices int64
	flops           float64
	maxOrder        int
}

// A block is the end of a run of variables and of their panels. No entry of L or U joins two blocks.
type block struct{ variables, panels int }

// thresholds are tried in turn until the entries stay small. Single precision has no digits to spare for the first.
// The last stops short of partial pivoting, which could delay nearly every pivot to the root.
var thresholds = []float64{0.01, 0.1, 0.5}

var errGrowth = errors.New("the entries have grown past the limit")

// Factor factors a, which is finite, within the analyzed graph, and of its symmetry. Each pivot is at least
// threshold times the rest of its column. With a threshold of 0 it starts from a lax one, and tightens that if entries grow.
//
// If above is not nil, the matrix is a + above, where above joins each tree of the analysis to later ones only.
func Factor[T scalar.Number](c *call.Call, s *Analysis, a, above *csr.Matrix[T], threshold float64) (*Factors[T], error) {
	if err := c.Afford(bytesOf(s.stored, raw.SizeOf[T]())); err != nil {
		return nil, err
	}
	c.StartStage("factor", a.Rows, s.climb.Total)
	scales, err := scale(c, s, a, false)
	if err != nil {
		return nil, err
	}
	plan := plan[T]{Analysis: s, scaling: scales, a: a, keep: true}
	if s.symmetry == Unsymmetric {
		if plan.transposed, err = csr.TransposeWithin(c, a); err != nil {
			return nil, err
		}
	}
	plan.store = make([]T, s.stored)
	scratch.AdviseHugePages(plan.store)
	tries := thresholds
	if threshold != 0 {
		tries = []float64{threshold}
	} else if !scalar.IsDouble[T]() {
		tries = tries[1:]
	}
	for ; ; tries = tries[1:] {
		plan.threshold, plan.maxGrowth = tries[0], math.MaxFloat64
		if len(tries) > 1 {
			plan.maxGrowth = 1 / math.Cbrt(scalar.Epsilon[T]()) // a third of the digits
		}
		e := &elimination[T]{plan: plan}
		switch err := e.run(c); {
		case errors.Is(err, errGrowth):
		case err != nil:
			return nil, err
		default:
			f := e.factors(above)
			_, bytes, _ := f.Size()
			c.FinishStage()
			return f, c.Afford(bytes)
		}
	}
}

// A plan is what an elimination is to do.
type plan[T scalar.Number] struct {
	*Analysis
	scaling[T]
	a          *csr.Matrix[T]
	transposed csr.Matrix[T] // if a is unsymmetric
	shifts     []float64     // for each variable, to add to the scaled diagonal, or nil

	threshold, maxGrowth float64
	keep                 bool // whether the factors are wanted, or only the signs of the pivots
	store                []T  // room for the factors, if no pivot is delayed
}

// An elimination is a factorization under way.
type elimination[T scalar.Number] struct {
	plan[T]
	results          []result[T]              // of each front
	sums             map[int]*contribution[T] // of the children of each crowded front
	stored, negative atomic.Int64

	// The last front's share of the store lies idle until all contributions are summed, so it lends them pages.
	// Other fronts keep below lastShare, and lastUsed counts what the last one has taken.
	spare               chan []T
	lastShare, lastUsed int64
}

type result[T scalar.Number] struct {
	panels       []panel[T]
	contribution contribution[T]
}

func (e *elimination[T]) run(c *call.Call) error {
	e.results = make([]result[T], e.Len())
	e.sums = map[int]*contribution[T]{}
	for k, crowded := range e.crowded {
		if crowded {
			e.sums[k] = new(contribution[T])
		}
	}
	e.lendLastShare()
	fronts := make([]*front[T], c.FixWorkers())
	defer func() {
		for _, f := range fronts {
			if f != nil {
				f.release()
			}
		}
		for k := range e.results { // those that no parent took, after a failure
			e.discard(&e.results[k].contribution)
		}
		for _, sum := range e.sums {
			e.discard(sum)
		}
	}()
	return e.climb.Run(c, func(c *call.Call, worker, k int) error {
		if fronts[worker] == nil {
			fronts[worker] = newFront(c, e)
		}
		f := fronts[worker]
		if err := f.assemble(c, k); err != nil {
			return err
		}
		if err := f.eliminate(); err != nil {
			return err
		}
		if e.Parent[k] == csr.None && f.done < f.order { // only underflow leaves a root without a pivot
			return f.fail(solver.ErrSingular)
		}
		f.contribute()
		return c.Err()
	})
}

// lendLastShare fills e.spare, if the last front is sure to come after all the others.
func (e *elimination[T]) lendLastShare() {
	last := e.Len() - 1
	if e.lastShare = int64(len(e.store)); e.lastShare == 0 || !e.climb.Late[last] {
		return
	}
	e.lastShare -= e.symmetry.panelSize(e.Width(last), int(e.Height[last]))
	idle := e.store[e.lastShare:]
	e.spare = make(chan []T, len(idle)/pageValues)
	for ; len(idle) >= pageValues; idle = idle[pageValues:] {
		e.spare <- idle[:pageValues]
	}
}

// allocate returns room for a panel, unless the factors would pass the memory limit.
func (f *front[T]) allocate(values int64) ([]T, error) {
	if start := f.lastShare + f.lastUsed; f.index == f.Len()-1 && start+values <= int64(len(f.store)) {
		f.lastUsed += values
		return f.store[start:][:values:values], nil
	}
	end := f.stored.Add(values)
	if end <= f.lastShare {
		return f.store[end-values : end : end], nil
	}
	if err := f.call.Afford(bytesOf(end+f.lastUsed, raw.SizeOf[T]())); err != nil {
		return nil, err
	}
	if err := f.call.AffordPeak(f.peakBytes(f.order)); err != nil {
		return nil, err
	}
	return make([]T, values), nil
}

// peakBytes returns the size of the factors so far, and of one front of the given order.
func (e *elimination[T]) peakBytes(order int) float64 {
	stored := int64(len(e.store)) + max(e.stored.Load()-e.lastShare, 0)
	return (float64(stored) + e.symmetry.squareSize(order)) * float64(raw.SizeOf[T]())
}

// factors collects the results of a finished elimination.
func (e *elimination[T]) factors(above *csr.Matrix[T]) *Factors[T] {
	f := &Factors[T]{Analysis: e.Analysis, scaling: e.scaling, Negative: int(e.negative.Load())}
	count := 0
	for k := range e.results {
		count += len(e.results[k].panels)
	}
	f.panels = make([]panel[T], 0, count)
	for k := range e.results {
		f.panels = append(f.panels, e.results[k].panels...)
		if e.Parent[k] == csr.None && (above != nil || k == e.Len()-1) {
			f.blocks = append(f.blocks, block{int(e.First[k+1]), len(f.panels)})
		}
		for n, p := range e.results[k].panels {
			f.size.values += int64(len(p.values))
			f.size.flops += e.symmetry.flops(p.width, len(p.rows))
			if f.size.maxOrder = max(f.size.maxOrder, len(p.rows)); n == 0 {
				f.size.indices += int64(len(p.rows))
			}
		}
	}
	if above != nil {
		f.above = csr.Empty[T](above.Cols, len(above.Val))
		for v, i := range f.rowOrder {
			values := above.RowValues(int(i))
			for k, j := range above.Row(int(i)) {
				u := f.colPosition[j]
				f.above.Idx, f.above.Val = append(f.above.Idx, u), append(f.above.Val, values[k]*f.rowScale[v]*f.colScale[u])
			}
			f.above.Rows, f.above.Ptr = v+1, append(f.above.Ptr, len(f.above.Idx))
		}
	}
	return f
}

// Size returns the entries in the factors, their bytes, and the flops that they took.
func (f *Factors[T]) Size() (entries, bytes int64, flops float64) {
	above := int64(len(f.above.Val))
	bytes = bytesOf(f.size.values+above, raw.SizeOf[T]()) + 4*(f.size.indices+above) + bytesOf(int64(len(f.panels)), raw.SizeOf[panel[T]]())
	return f.entries + max(f.size.values-f.stored, 0) + above, bytes, f.size.flops
}
