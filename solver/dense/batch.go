package dense

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// A Batch is Count matrices of one shape, each row-major, one after another.
type Batch[T Float] struct {
	Count, Rows, Cols int
	Data              []T // Count*Rows*Cols elements

	_ struct{}
}

// At returns matrix k, without copying. It panics if k is out of range.
func (a Batch[T]) At(k int) Matrix[T] {
	return Matrix[T]{Rows: a.Rows, Cols: a.Cols, Data: piece(a.Data, k, a.Rows*a.Cols), Stride: a.Cols}
}

// piece returns the k-th run of n elements.
func piece[T any](s []T, k, n int) []T { return s[k*n : (k+1)*n : len(s)][:n:n] }

// holds refuses a slice whose length is not the product of the sizes.
func holds[T any](fn, name string, s []T, count, rows, cols int) error {
	if min(count, rows, cols) < 0 || float64(count)*float64(rows)*float64(cols) != float64(len(s)) {
		return check.Invalid(fn, "len(%s) is %d, but there are %d systems with %dx%d elements each", name, len(s), count, rows, cols)
	}
	return nil
}

// A batch is the part of a batched solve that all methods share.
type batch[T Float] struct {
	count, rows, cols int
	x, b              []T
	status            []error
}

func (s *batch[T]) valid(fn string) error {
	overlap := check.Disjoint(fn, "x", s.x, "b", s.b)
	if s.rows == s.cols {
		overlap = check.InPlaceOrDisjoint(fn, "x", s.x, "b", s.b)
	}
	return check.First(call.ValidStatus(fn, s.status, s.count), holds(fn, "b", s.b, s.count, s.rows, 1), holds(fn, "x", s.x, s.count, s.cols, 1), overlap)
}

// run calls solve on ranges of systems, each of which costs about work operations.
func (s *batch[T]) run(p policy.Policy, fn string, work float64, solve func(c *call.Call, failures *call.Failures, lo, hi int)) error {
	const tileWork = 1 << 18
	c, err := call.Begin(p, fn)
	if err != nil {
		return err
	}
	lanes := micro.Lanes[T]()
	tile := int(tileWork/(work+64)) + 1
	if tile > 1 {
		tile += lanes - 1 - (tile-1)%lanes
	}
	return c.Batch(s.count, tile, s.status, func(c *call.Call, failures *call.Failures, lo, hi int) {
		if s.cols > 0 {
			solve(c, failures, lo, hi)
		}
	})
}

// solveOne runs method on a copy of b in y, with a call of its own, and records the outcome for system k.
func (s *batch[T]) solveOne(c call.Call, failures *call.Failures, k int, y []T, method func(c call.Call, y linalg.View[T]) error) {
	copy(y, piece(s.b, k, s.rows))
	if requireFinite(&c, "b", linalg.Column(y)); c.Err() == nil {
		c.Fail(method(c, linalg.Column(y)))
		requireNoOverflow(&c, linalg.Column(y))
	}
	x := piece(s.x, k, s.cols)
	copy(x, y)
	failures.Add(k, call.NaNOnError(x, c.Err()))
}

// A singleSolver overwrites y with the solution of one system.
type singleSolver[T Float] func(c call.Call, a, y linalg.View[T]) error

func byMethod[T Float](part linalg.Part, work linalg.View[T], m method[T], singular error) singleSolver[T] {
	return func(c call.Call, a, y linalg.View[T]) error {
		rootNorm := admit(&c, "a", part, work, a)
		if c.Err() == nil {
			c.Fail(m.factor(c, rootNorm))
		}
		if k := doubtfulPivot(&c, a.Cols, rootNorm, m.determinant); k >= 0 && isSingular(&c, part, a) {
			failAt(&c, k, singular)
		}
		if err := c.Err(); err != nil {
			return err
		}
		return m.solve(c, y, false)
	}
}

// doubt is the ratio of a pivot to its matrix under which it may be rounding
// error, as the last pivot of a singular matrix can be thousands of epsilons.
func doubt[T Float]() float64 { return math.Sqrt(micro.Epsilon[T]()) }

// doubtfulPivot returns the column of the least pivot x*y if that is in doubt, or -1.
func doubtfulPivot[T Float](c *call.Call, n int, rootNorm float64, pivot func(k int) (x, y T)) int {
	column, least := -1, doubt[T]()*rootNorm
	if c.Err() != nil {
		return column
	}
	for k := range n {
		x, y := pivot(k)
		if size := math.Abs(float64(x) / rootNorm * float64(y)); size <= least {
			column, least = k, size
		}
	}
	return column
}

// isSingular reports whether [Solve] refuses a, or the symmetric matrix in its upper triangle.
func isSingular[T Float](c *call.Call, part linalg.Part, a linalg.View[T]) bool {
	whole := copyOf(part, a)
	if part == linalg.Upper {
		linalg.CopyPart(part, whole.view().T(), a)
	}
	_, err := solveSquare(c.Policy(), c.Name(), whole, New[T](a.Rows, 1, nil))
	return isDegenerate(err)
}

// maxLaneElements keeps a vector's worth of matrices within the L1 cache.
const maxLaneElements = 32 * 32

// solveBatch solves small systems side by side in the lanes of vectors. Large ones,
// and any that look doubtful in their lane, go through the full method.
func solveBatch[T Float](p policy.Policy, fn string, e micro.Elimination, x []T, status []error, a Batch[T], b []T,
	full func(work linalg.View[T]) singleSolver[T],
) error {
	m, n, lanes := a.Rows, a.Cols, micro.Lanes[T]()
	if m < n || m > n && e != micro.QR {
		return check.Invalid(fn, "the matrices are %dx%d, which this method cannot solve", m, n)
	}
	s := &batch[T]{count: a.Count, rows: m, cols: n, x: x, b: b, status: status}
	if err := check.First(holds(fn, "a.Data", a.Data, a.Count, m, n), s.valid(fn), check.Disjoint(fn, "x", x, "a.Data", a.Data)); err != nil {
		return err
	}
	return s.run(p, fn, float64(m)*float64(n)*float64(n), func(c *call.Call, failures *call.Failures, lo, hi int) {
		work, loan := linalg.Temp[T](c, m, n)
		defer loan.Return()
		method, y := full(work), make([]T, m)
		solve := func(k int) {
			s.solveOne(*c, failures, k, y, func(c call.Call, y linalg.View[T]) error { return method(c, a.At(k).view(), y) })
		}
		if m*n > maxLaneElements {
			for k := lo; k < hi; k++ {
				solve(k)
			}
			return
		}
		space := call.Borrow[T](c, (m*n+m)*lanes)
		defer space.Return()
		clear(space.Data)
		matrices, vectors := space.Data[:m*n*lanes], space.Data[m*n*lanes:]
		for k := lo; k < hi; k += lanes {
			used := min(lanes, hi-k)
			micro.Transpose(used, m*n, matrices, lanes, a.Data[k*m*n:], m*n)
			micro.Transpose(used, m, vectors, lanes, b[k*m:], m)
			sound := micro.SolveLanes(e, m, n, matrices, vectors, T(max(doubt[T](), float64(noise*m)*micro.Epsilon[T]())))
			if used == lanes && sound == 1<<lanes-1 {
				micro.Transpose(n, lanes, x[k*n:], n, vectors, lanes)
				continue
			}
			for lane := range used {
				if sound>>lane&1 != 0 {
					micro.Transpose(n, 1, x[(k+lane)*n:], n, vectors[lane:], lanes)
				} else {
					solve(k + lane)
				}
			}
		}
	})
}

// SolveBatchLU solves a.At(k)*x = b for each k, as [LU] does. x and b hold one
// vector after another, and x may be b. Up to order 32, each vector instruction
// works on 4 or 8 systems. One with a very small pivot is solved apart, and counts
// as singular if its condition number, after scaling, leaves no correct digit.
//
// A system that fails gets NaN for its solution and its error in status[k], and
// spoils no other; the rest of status is set to nil. status itself may be nil. If
// any system fails, the error that is returned counts them and wraps the first.
// A batch reports no progress.
func SolveBatchLU[T Float](p policy.Policy, x []T, status []error, a Batch[T], b []T) error {
	return solveBatch(p, "dense.SolveBatchLU", micro.LU, x, status, a, b, func(work linalg.View[T]) singleSolver[T] {
		return byMethod(linalg.Full, work, lu[T]{work, make([]int, work.Rows)}, solver.ErrSingular)
	})
}

// SolveBatchCholesky is [SolveBatchLU] by [Cholesky], for the symmetric positive
// definite matrices in the upper triangles of a.
func SolveBatchCholesky[T Float](p policy.Policy, x []T, status []error, a Batch[T], b []T) error {
	return solveBatch(p, "dense.SolveBatchCholesky", micro.Cholesky, x, status, a, b, func(work linalg.View[T]) singleSolver[T] {
		return byMethod(linalg.Upper, work, cholesky[T]{work}, solver.ErrNotPositiveDefinite)
	})
}

// SolveBatchQR is [SolveBatchLU] by [QR], for the least-squares solutions of square
// or tall systems of full rank. x may be b only if they are square.
func SolveBatchQR[T Float](p policy.Policy, x []T, status []error, a Batch[T], b []T) error {
	return solveBatch(p, "dense.SolveBatchQR", micro.QR, x, status, a, b, func(work linalg.View[T]) singleSolver[T] {
		f := blankQR(work)
		return func(c call.Call, a, y linalg.View[T]) error {
			rootNorm := f.factor(&c, a)
			f.solveInPlace(&c, y)
			k := doubtfulPivot(&c, a.Cols, rootNorm, func(k int) (x, y T) { return work.At(k, k), 1 })
			if k >= 0 && noise*micro.Epsilon[T]()*triangleCondition(&c, f.triangle(a.Cols), true) >= 1 {
				failAt(&c, k, solver.ErrSingular)
			}
			return c.Err()
		}
	})
}
