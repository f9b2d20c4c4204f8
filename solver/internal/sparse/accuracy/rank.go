package accuracy

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// minGap is how many times smaller than all the others a singular value must be, to count as zero.
// A cantilever's least one, which carries nearly all of its deflection, is 39 times below the next.
const minGap = 256

// doubtRank reports whether the factors dropped a singular value that is near those that they kept.
// A is then ill-conditioned rather than rank-deficient, and its solution of least norm lacks its largest part.
func (v *Verifier[T]) doubtRank(c *call.Call) (bool, error) {
	const maxDropped = 256 // in units of ε
	if !v.RankFromRounding || v.Rank == min(v.Rows, v.Cols) || minGap*maxDropped*scalar.Epsilon[T]()*v.Assessment.Condition < 1 {
		return false, nil
	}
	f, a := v.Inverse, v.A
	if v.Rows < v.Cols { // whose null space would be mostly the shape's
		var err error
		if a, err = csr.TransposeWithin(c, &v.A); err != nil {
			return false, err
		}
		f = v.ofTranspose(v.RowSize, v.ColSize)
	}
	if doubt, err := f.lacksGap(c, &a); !doubt || err != nil {
		return false, err
	}
	// Heavy rows inflate their columns' norms, and with them the condition number. Neutral units do not.
	_, cols, err := equilibrate(c, &a, false)
	if cols == nil || err != nil {
		return true, err
	}
	f.ColSize = Reciprocals(cols)
	return f.lacksGap(c, &a)
}

// lacksGap is [Verifier.doubtRank] for the tall matrix a, in f's units for its columns.
func (f *Inverse[T]) lacksGap(c *call.Call, a *csr.Matrix[T]) (bool, error) {
	dropped, err := f.droppedShare(c, a)
	if err != nil {
		return false, err
	}
	condition, err := f.conditionByRows(c, a)
	return minGap*dropped*condition > 1, err
}

// droppedShare returns the backward error, row by row, of a random vector in the null space that f gives the tall matrix a.
// Refinement with precise residuals takes the rounding errors out, so it is far below ε if a's rank is exactly f's.
func (f *Inverse[T]) droppedShare(c *call.Call, a *csr.Matrix[T]) (float64, error) {
	const steps = 3
	loan := call.Borrow[T](c, 2*f.Rows+2*f.Cols)
	defer loan.Return()
	r, zero, null, correction := loan.Data[:f.Rows], loan.Data[f.Rows:2*f.Rows], loan.Data[2*f.Rows:][:f.Cols], loan.Data[2*f.Rows+f.Cols:]
	clear(zero)
	csr.FillRandom(null, 3)
	micro.DivideEach(null[:len(f.ColSize)], f.ColSize)
	preciseResidual(r, a, null, zero)
	for step := range 2 * steps {
		if err := f.Solve(*c, correction, r); err != nil {
			return 0, err
		}
		if micro.AddScaled(null, 1, correction); step < steps {
			preciseResidual(r, a, null, zero)
		} else { // the corrections are now lost in null's own rounding, so only r follows them
			preciseResidual(r, a, correction, r)
		}
	}
	return rowwiseError(r, a, null, zero, f.ColSize), nil
}
