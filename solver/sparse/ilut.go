package sparse

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/incomplete"
)

// ILUTOptions adjusts [ILUT]. The zero value gives the defaults.
type ILUTOptions struct {
	// DropTolerance is the size below which an entry is dropped, beside the largest
	// in its row once the matrix has been scaled. With zero it is 1e-4.
	DropTolerance float64
	// MaxFill is the most entries that the factors keep for each of the matrix's, apart from the pivots. With zero it is 10.
	MaxFill float64

	_ struct{}
}

// ILUT returns the preconditioner from an LU factorization that drops small entries, for
// [GMRES] or [BiCGStab]. It scales a, moves large entries to the diagonal, orders it and pivots, so it takes
// what [ILU0] cannot: saddle points, circuits, and any units. If the method stalls, lower
// DropTolerance and raise MaxFill. Making and applying it run on the caller.
//
// It gives solver.ErrSingular if no order of the rows fills the diagonal, and [ErrMemoryLimit]
// if the factors outgrow the machine. The rest is as for [Jacobi].
func ILUT[T Number](p policy.Policy, a *CSR[T], o ILUTOptions) (Operator[T], error) {
	const fn = "sparse.ILUT"
	if !(o.DropTolerance >= 0 && o.DropTolerance < 1 && o.MaxFill >= 0) {
		return nil, check.Invalid(fn, "DropTolerance is %v and MaxFill is %v, but must be in [0, 1) and zero or more", o.DropTolerance, o.MaxFill)
	}
	c, err := csr.BeginSquare(p, fn, a.open())
	if err != nil {
		return nil, err
	}
	f, err := incomplete.Factor(c, a.open(), cmp.Or(o.DropTolerance, 1e-4), min(cmp.Or(o.MaxFill, 10), MaxDim))
	if err != nil {
		return nil, err
	}
	solves := twoSolves(fn, substitution[T]{&f.LU, f.Diagonal}, Triangular{Lower: true, UnitDiagonal: true}, Triangular{})
	return preconditioner(fn, f.LU.Rows, func(p policy.Policy, y, x []T) error {
		c, err := call.Begin(p, fn)
		if err != nil {
			return err
		}
		work := call.Borrow[T](c, len(x))
		defer work.Return()
		for k, i := range f.RowOrder {
			work.Data[k] = f.RowScale[k] * x[i]
		}
		if err := solves.Apply(p, work.Data, work.Data); err != nil {
			return err
		}
		for l, j := range f.ColOrder {
			y[j] = f.ColScale[l] * work.Data[l]
		}
		return nil
	}), nil
}
