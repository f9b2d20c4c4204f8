package dense

import (
	"errors"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// solveScaled is that of the host.
func (g card[T]) solveScaled(matrix, sides Matrix[T]) (linalg.View[T], error) {
	a, b := g.use("a", matrix.view()), g.use("b", sides.view())
	x, err := g.solveByRows(*g.c, a, b, nil, 1)
	if isDegenerate(err) && g.ok() {
		largest := narrow[T](g.Measure(a.T(), backend.Measuring{}))
		x, err = solveInOtherUnits(*g.c, x, err, largest, func(scales []T, margin float64) (y Matrix[T], err error) {
			g.Scope(func() {
				y, err = g.solveByRows(*g.c, g.clone(a, backend.Copying{ColScales: widen(scales)}), b, scales, margin)
			})
			return y, err
		})
	}
	if !errors.Is(err, solver.ErrIllConditioned) {
		g.c.Fail(err)
	}
	return x.view(), err
}

// solveByRows is that of the host.
func (g card[T]) solveByRows(own call.Call, a, b backend.Matrix, units []T, margin float64) (x Matrix[T], err error) {
	g.c = &own
	g.Scope(func() {
		g.requireFinite("b", backend.Full, b)
		largest := g.Measure(a, backend.Measuring{})
		if !allFinite(largest) {
			g.requireFinite("a", backend.Full, a)
		}
		s := cardSystem[T]{g: g, a: a, b: b, scaled: backend.Copying{RowScales: unitScales[T](largest)}}
		if !g.ok() {
			err = g.c.Err()
			return
		}
		y, warning := s.solve(units, margin)
		x, err = solution(g.c, y, warning)
	})
	return x, err
}

// A cardSystem is a system on a card.
type cardSystem[T Number] struct {
	g          card[T]
	a, b       backend.Matrix  // as given
	scaled     backend.Copying // scales their rows
	columnSums []float64
}

func (s cardSystem[T]) solve(units []T, margin float64) (x linalg.View[T], warning error) {
	g, work := s.g, s.g.clone(s.a, s.scaled)
	s.columnSums = g.Measure(work.T(), backend.Measuring{Norm: backend.Sum})
	elimination := lu[T]{pivots: make([]int, work.Rows)}
	_, err := elimination.eliminateOn(g, work)
	if err != nil && !errors.Is(err, errOverflow) {
		g.c.Fail(err)
		return x, nil
	}
	apply, y := elimination.trianglesOn(g, work, nil).apply, g.clone(s.b, s.scaled)
	if apply(y, false); err != nil || !s.satisfiedBy(y) {
		g.Copy(work, s.a, s.scaled)
		g.Copy(y, s.b, s.scaled)
		apply = g.reduce(work).apply
		apply(y, false)
	}
	x, sums := g.get(y), narrow[T](s.columnSums)
	condition := scaledCondition(g.c, sums, func(_ *call.Call, v linalg.View[T], transposed bool) {
		g.Scope(func() {
			onCard := g.use("", v)
			apply(onCard, transposed)
			g.store("", linalg.Full, v, onCard)
		})
	})
	m := metric[T]{weights: sums, units: units, mixed: hasMixedUnits(s.scaled.RowScales, s.columnSums)}
	warning = m.improve(g.c, x, margin*condition, func(step linalg.View[T], precisely bool) {
		g.Scope(func() {
			r := s.residual(g.use("", x), precisely)
			apply(r, false)
			g.store("", linalg.Full, step, r)
		})
	})
	requireNoOverflow(g.c, x)
	return x, warning
}

// residual returns b - a*x, with its rows scaled.
func (s cardSystem[T]) residual(x backend.Matrix, precisely bool) backend.Matrix {
	r := s.g.clone(s.b, backend.Copying{})
	if precisely {
		s.g.SubtractPrecisely(r, s.a, x)
	} else {
		s.g.Mul(r, -1, s.a, x, 1)
	}
	s.g.Copy(r, r, s.scaled)
	return r
}

func (s cardSystem[T]) satisfiedBy(x backend.Matrix) (stable bool) {
	s.g.Scope(func() {
		stable = areStable[T](x.Rows, s.g.Measure(s.residual(x, false).T(), backend.Measuring{Norm: backend.Sum}),
			s.g.Measure(x.T(), backend.Measuring{Norm: backend.Sum, ColScales: s.columnSums}))
	})
	return stable
}

var methods = [...]backend.Method{micro.LU: backend.LU, micro.Cholesky: backend.Cholesky, micro.QR: backend.QR}

// solveOn solves a valid batch. The systems that the card cannot vouch for come to the host, where rest solves them as a batch of their own.
func (s *batch[T]) solveOn(g card[T], e micro.Elimination, matrices []T, rest func(x []T, status []error, matrices, b []T)) error {
	var doubtful []int
	var status []error
	if s.count > 0 && s.cols > 0 {
		rowsOf := func(data []T) linalg.View[T] { return New(s.count, len(data)/s.count, data).view() }
		a, b, x := g.use("a.Data", rowsOf(matrices)), g.use("b", rowsOf(s.b)), g.New(s.cols, s.count).T()
		doubtful = g.SolveBatch(methods[e], x, a, b)
		pick := func(m backend.Matrix) []T {
			picked := g.New(m.Cols, len(doubtful)).T()
			g.Copy(picked, m, backend.Copying{From: doubtful})
			return g.get(picked).Data
		}
		if status = make([]error, len(doubtful)); len(doubtful) > 0 {
			solutions := linalg.New[T](len(doubtful), s.cols)
			rest(solutions.Data, status, pick(a), pick(b))
			g.Copy(x, g.use("", solutions), backend.Copying{To: doubtful})
		}
		g.store("x", linalg.Full, rowsOf(s.x), x)
	}
	if !g.ok() {
		return nil
	}
	return g.c.Batch(s.count, max(s.count, 1), s.status, func(_ *call.Call, failures *call.Failures, _, _ int) {
		for i, k := range doubtful {
			failures.Add(k, status[i])
		}
	})
}
