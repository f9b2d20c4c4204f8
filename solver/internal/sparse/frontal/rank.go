package frontal

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Factor factors a, which is finite and has the analysis's pattern. With a positive
// tolerance, a column is dependent if at most that share of its norm lies outside the
// span of those before it, and with a negative one, only if none does. With zero,
// it is dependent if what lies outside is rounding error, in any units for the rows.
func Factor[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], tolerance float64) (f *QR[T], err error) {
	if tolerance != 0 {
		f, err = factorWithCut(c, s, a, csr.ColumnNorms(c, a), max(tolerance, 0))
	} else {
		f, err = revealRank(c, s, a)
	}
	if err != nil || f.Rank == a.Cols {
		return f, err
	}
	source, units := f, []T(nil)
	if tolerance == 0 {
		if full, err := f.asInvertible(c, a); full != nil || err != nil {
			return full, err
		}
		if f, source, units, err = confirmRank(c, f, a); err != nil || f.Rank == a.Cols {
			return f, err
		}
	}
	return f, f.complete(c, source, units)
}

// factorWithCut drops each column of which at most the share cut is left.
func factorWithCut[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], norms []T, cut float64) (*QR[T], error) {
	floor := call.Borrow[T](c, a.Cols)
	defer floor.Return()
	for j, norm := range norms {
		floor.Data[j] = scalar.FromFloat[T](cut) * norm
	}
	f, err := factorFronts(c, s, a, floor.Data)
	if err == nil {
		f.Norms = norms
	}
	return f, err
}

// roundingLevel is the error, in units of ε and of its norm, that factoring may leave in a column.
const roundingLevel = 32

// revealRank factors a, and drops the columns of which only rounding error is left.
//
// That error is the sum of the errors of all the columns that make the dropped one
// up, so no cut suits every column. The first is generous, and it is lowered for as
// long as it drops a column whose weights do not account for what was left.
func revealRank[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T]) (*QR[T], error) {
	const firstCut, maxGuesses = 1 << 15, 2
	norms, least := csr.ColumnNorms(c, a), roundingLevel*scalar.Epsilon[T]()
	cut := min(firstCut*scalar.Epsilon[T](), math.Sqrt(scalar.Epsilon[T]()))
	for guesses := 0; ; guesses++ {
		f, err := factorWithCut(c, s, a, norms, cut)
		if err != nil || cut <= least {
			return f, err
		}
		share, err := f.leastWrongDrop(c)
		if err != nil || math.IsInf(share, 1) {
			return f, err
		}
		if cut = max(share/2, least); guesses == maxGuesses {
			cut = least
		}
	}
}

// A drop is a column that was found dependent.
type drop struct {
	column int32   // of R
	left   float64 // the norm that was left of it
}

// leastWrongDrop returns the least share of its norm that was left of a column
// that was dropped but is independent, or +Inf if there is none. Each test takes
// a substitution, so it tests only the columns of which most was left.
func (f *QR[T]) leastWrongDrop(c *call.Call) (float64, error) {
	const maxTests = 32
	level, least := roundingLevel*scalar.Epsilon[T](), math.Inf(1)
	share := func(d drop) float64 { return d.left / scalar.Real(f.Norms[f.Order[d.column]]) }
	var drops []drop
	for k := range f.fronts {
		for _, d := range f.fronts[k].drops {
			if share(d) > level {
				drops = append(drops, d)
			}
		}
	}
	if len(drops) == 0 {
		return least, nil
	}
	slices.SortStableFunc(drops, func(x, y drop) int { return cmp.Compare(share(y), share(x)) })
	for _, d := range drops[:min(len(drops), maxTests)] {
		weight, err := f.weight(c, d)
		if err != nil {
			return 0, err
		}
		if d.left > level*weight {
			least = share(d)
		}
	}
	return least, nil
}

// weight returns the norm of the terms by which the other columns make up a dropped one, itself included.
func (f *QR[T]) weight(c *call.Call, d drop) (float64, error) {
	loan := call.Borrow[T](c, len(f.Order))
	defer loan.Return()
	weights := loan.Data
	clear(weights)
	weights[d.column] = 1
	err := f.substitute(c, weights)
	f.scaleByNorms(weights)
	return scalar.Real(micro.Norm(weights)), err
}

// asInvertible returns factors of full rank for a square matrix that is only near to singular, as a
// beam's is, and otherwise nil. More must be left of each dropped column than the rounding of a's
// entries explains, and the new factors must pass the test that LU's would.
func (f *QR[T]) asInvertible(c *call.Call, a *csr.Matrix[T]) (*QR[T], error) {
	const entryLevel = 2 // in the units of roundingLevel
	n, dropped := a.Cols, 0
	if a.Rows != n || n-f.Rank > fewDependent {
		return nil, nil
	}
	for k := range f.fronts {
		for _, d := range f.fronts[k].drops {
			if weight, err := f.weight(c, d); err != nil || d.left <= entryLevel*scalar.Epsilon[T]()*weight {
				return nil, err
			}
			dropped++
		}
	}
	if dropped < n-f.Rank { // a column had no row left at all
		return nil, nil
	}
	full, err := factorWithCut(c, f.Analysis, a, f.Norms, 0)
	if err != nil || full.Rank < n {
		return nil, err
	}
	v := &accuracy.Verifier[T]{A: *a}
	v.Inverse = accuracy.Inverse[T]{Rows: n, Cols: n, Rank: n, Solve: full.SolveTall, Transposed: full.SolveWide}
	v.SetScaling(c, a, nil, f.Norms)
	if err := v.Assess(c); err != nil || !v.Assessment.Trusted {
		return nil, err
	}
	return full, nil
}

// scaleByNorms multiplies each element of y, which is in the order of R's columns, by that column's norm.
func (f *QR[T]) scaleByNorms(y []T) {
	for k, j := range f.Order {
		y[k] *= f.Norms[j]
	}
}

// confirmRank checks a rank that is not full against that of a with its rows
// equilibrated, since a few heavy rows can make up all of a column's norm. It
// returns the factors of a, those to take the null space from, and the scaling of the latter's columns.
func confirmRank[T csr.Number](c *call.Call, f *QR[T], a *csr.Matrix[T]) (_, source *QR[T], units []T, err error) {
	rows, cols, err := accuracy.Equilibrate(c, a)
	if err != nil || rows == nil {
		return f, f, nil, err
	}
	source, err = revealRank(c, f.Analysis, accuracy.Scaled(a, rows, cols))
	if err != nil || source.Rank < f.Rank { // columns that are independent in any units are independent
		return f, f, nil, err
	}
	dependent, norms := source.Dependent(), f.Norms
	if source.Analysis != f.Analysis || !slices.Equal(dependent, f.Dependent()) {
		floor := make([]T, a.Cols)
		for _, j := range dependent {
			floor[j] = scalar.FromFloat[T](math.Inf(1))
		}
		if f, err = factorFronts(c, source.Analysis, a, floor); err != nil {
			return nil, nil, nil, err
		}
		if f.Norms = norms; f.Rank != source.Rank || f.Analysis != source.Analysis {
			return nil, nil, nil, fmt.Errorf("%s: %w: its heaviest rows hide the others", c.Name(), solver.ErrSingular)
		}
	}
	return f, source, cols, nil
}

// Amplification estimates, by one substitution, the Frobenius norm of the inverse
// of R's independent columns, each scaled to unit norm.
func (f *QR[T]) Amplification(c *call.Call) (float64, error) {
	loan := call.Borrow[T](c, len(f.Order))
	defer loan.Return()
	y := loan.Data
	if csr.FillRandom(y, 1); f.Rank < len(y) {
		_, dependent := f.splitColumns()
		for _, k := range dependent {
			y[k] = 0
		}
	}
	err := f.substitute(c, y)
	f.scaleByNorms(y)
	return scalar.Real(micro.Norm(y)), err
}
