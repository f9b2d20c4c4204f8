package dense

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Triangular describes a triangular system. The zero value is t*x = b for an upper t.
type Triangular struct {
	Lower        bool // t is in the lower triangle; the other is never read
	UnitDiagonal bool // the diagonal is taken as ones, and not read
	Transposed   bool // solve with the transpose of that triangle
	Conjugated   bool // solve with its conjugate, which with Transposed is tᴴ
	Right        bool // solve x*t = b

	_ struct{}
}

// SolveTriangularInPlace overwrites b with the solution of a triangular system,
// in n² operations for each right-hand side. A zero on the diagonal gives
// [solver.ErrSingular]. If rounding may have left no correct digit, the solution
// comes with [solver.ErrIllConditioned]. Finding that out costs about two right-hand
// sides more, or ten if t is ill-conditioned. b must not overlap t.
func SolveTriangularInPlace[T Number](p policy.Policy, b, t Matrix[T], form Triangular) error {
	const fn = "dense.SolveTriangularInPlace"
	rows, cols := t.Rows, b.Cols
	if form.Right {
		rows, cols = b.Rows, t.Rows
	}
	refusal := call.Refusal(p, t.validSquare(fn, "t"), b.validShape(fn, "b", rows, cols))
	if p.IsGPU() {
		return onGPU(p, fn, func(g card[T]) error {
			g.c.Fail(b.disjoint(fn, "b", "t", t))
			return g.solveTriangular(b, t, form)
		}, refusal)
	}
	c, err := call.Begin(p, fn, refusal)
	if err != nil {
		return err
	}
	c.Fail(b.disjoint(fn, "b", "t", t))
	triangle := linalg.Triangle[T]{View: t.view(), Part: linalg.Upper, Unit: form.UnitDiagonal}
	if form.Lower {
		triangle.Part = linalg.Lower
	}
	requireInvertible(c, triangle)
	requireFinite(c, "b", b.view())
	if form.Conjugated {
		triangle.View = triangle.Conj()
	}
	if form.Transposed != form.Right {
		triangle = triangle.T()
	}
	linalg.Solve(c, triangle, b.oriented(Orientation(form.Right)))
	requireNoOverflow(c, b.view())
	c.Fail(checkSubstitution(c, triangle, b.oriented(Orientation(form.Right))))
	return c.Err()
}

func requireInvertible[T Number](c *call.Call, t linalg.Triangle[T]) {
	for i := 0; i < t.Rows && c.Err() == nil; i++ {
		diagonal := i
		if t.Unit {
			diagonal += int(t.Part)
		} else if t.At(i, i) == 0 {
			failAt(c, i, solver.ErrSingular)
		}
		lo, hi := t.Part.Span(diagonal, t.Cols)
		if row := t.Sub(i, lo, 1, hi-lo); !isFinite(c, row) {
			_, j := firstNotFinite(linalg.Full, row)
			failAt(c, lo+j, solver.ErrNotFinite)
		}
	}
}

// checkSubstitution returns ErrIllConditioned if x, which was solved for with t, may have no correct digit.
func checkSubstitution[T Number](c *call.Call, t linalg.Triangle[T], x linalg.View[T]) error {
	if x.Empty() || c.Err() != nil {
		return nil
	}
	n := t.Rows
	space := call.Borrow[T](c, 3*n)
	defer space.Return()
	ones, sizes, probe := piece(space.Data, 0, n), piece(space.Data, 1, n), piece(space.Data, 2, n)
	clear(ones)
	micro.Shift(ones, 1)

	// One solve with a random right-hand side clears most triangles.
	rowMaxima(c, sizes, t, ones)
	fillProbe(probe, 1)
	micro.ScaleEach(probe, sizes)
	linalg.Solve(c, t, linalg.Column(probe))
	if allFinite(probe) && scalar.Real(micro.MaxAbs(probe)*quickTolerance[T]()) < 1 {
		return nil
	}
	rowMaxima(c, sizes, t.T(), ones)
	return (&accuracy[T]{columnSums: sizes}).check(c, substitution[T]{t}, x, false)
}

// substitution is a triangle that is its own factor.
type substitution[T Number] struct{ linalg.Triangle[T] }

func (s substitution[T]) solve(c call.Call, b linalg.View[T], transposed bool) error {
	if transposed {
		s.Triangle = s.H()
	}
	linalg.Solve(&c, s.Triangle, b)
	return c.Err()
}

func (s substitution[T]) termSizes(c call.Call, sizes, x []T, _ bool) {
	rowNorms(&c, sizes, s.Triangle, x)
}
