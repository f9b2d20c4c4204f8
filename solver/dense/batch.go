package dense

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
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
	return call.OnHost(fn, name, s)
}

// A batch is the part of a batched solve that all methods share.
type batch[T Float] struct {
	count, rows, cols int
	x, b              []T
	status            []error
}

func (s *batch[T]) valid(p policy.Policy, fn string) error {
	overlap := check.Disjoint(fn, "x", s.x, "b", s.b)
	if s.rows == s.cols {
		overlap = check.InPlaceOrDisjoint(fn, "x", s.x, "b", s.b)
	}
	return call.Refusal(p, call.ValidStatus(fn, s.status, s.count), holds(fn, "b", s.b, s.count, s.rows, 1), holds(fn, "x", s.x, s.count, s.cols, 1), overlap)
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

// record stores the solution of system k, or NaN and its error.
func (s *batch[T]) record(failures *call.Failures, k int, solution []T, err error) {
	x := piece(s.x, k, s.cols)
	copy(x, solution)
	failures.Add(k, call.NaNOnError(x, err))
}

// A singleSolver solves one system with all the checks. x may be its own memory.
type singleSolver[T Float] func(c call.Call, a Matrix[T], b []T) (x []T, err error)

// orSingular makes an [solver.ErrIllConditioned] wrap singular too, since a batch gives no solution with it.
func orSingular(err, singular error) error {
	if errors.Is(err, solver.ErrIllConditioned) {
		return fmt.Errorf("%w, so to within rounding the %w", err, singular)
	}
	return err
}

// quickTolerance is the reciprocal of the largest condition number, as a probe
// estimates it, at which the quick solution of a system is kept. The margin is wide
// because a probe can be nearly orthogonal to the direction that is amplified.
func quickTolerance[T Number]() T { return scalar.FromFloat[T](math.Sqrt(scalar.Epsilon[T]())) }

// fillProbe sets each run of width elements to one number of magnitude 1/2 to 1.
// They are the same in every call, but follow no pattern.
func fillProbe[T Number](probe []T, width int) {
	source := *rand.NewPCG(1, 2)
	for run := range slices.Chunk(probe, width) {
		v := float64(int64(source.Uint64())) * 0x1p-64
		for i := range run {
			run[i] = scalar.FromFloat[T](v + math.Copysign(0.5, v))
		}
	}
}

// maxLaneElements keeps a vector's worth of matrices within the L1 cache.
const maxLaneElements = 32 * 32

// solveBatch solves small systems side by side in the lanes of vectors. Large ones,
// and any that fail the quick checks in their lane, go through the full method.
func solveBatch[T Float](p policy.Policy, fn string, e micro.Elimination, x []T, status []error, a Batch[T], b []T,
	full func() singleSolver[T],
) error {
	m, n, lanes := a.Rows, a.Cols, micro.Lanes[T]()
	if m < n || m > n && e != micro.QR {
		return check.Invalid(fn, "the matrices are %dx%d, which this method cannot solve", m, n)
	}
	s := &batch[T]{count: a.Count, rows: m, cols: n, x: x, b: b, status: status}
	if err := call.Refusal(p, holds(fn, "a.Data", a.Data, a.Count, m, n), s.valid(p, fn), check.Disjoint(fn, "x", x, "a.Data", a.Data)); err != nil {
		return err
	}
	if p.IsGPU() {
		return onGPU(p, fn, func(g card[T]) error {
			return s.solveOn(g, e, a.Data, func(x []T, status []error, matrices, b []T) {
				_ = solveBatch(g.c.Policy(), fn, e, x, status, Batch[T]{Count: len(status), Rows: m, Cols: n, Data: matrices}, b, full) // status has it all
			})
		})
	}
	return s.run(p, fn, float64(m)*float64(n)*float64(n), func(c *call.Call, failures *call.Failures, lo, hi int) {
		var method singleSolver[T]
		solve := func(k int) {
			if method == nil {
				method = full()
			}
			y, err := method(*c, a.At(k), piece(b, k, m))
			s.record(failures, k, y, err)
		}
		if m*n > maxLaneElements {
			for k := lo; k < hi; k++ {
				solve(k)
			}
			return
		}
		space := call.Borrow[T](c, (m*n+3*m)*lanes)
		defer space.Return()
		clear(space.Data)
		matrices, sides := space.Data[:m*n*lanes], space.Data[m*n*lanes:]
		vectors, probes, freshProbes := piece(sides, 0, m*lanes), piece(sides, 1, m*lanes), piece(sides, 2, m*lanes)
		fillProbe(freshProbes, lanes)
		for k := lo; k < hi; k += lanes {
			used := min(lanes, hi-k)
			micro.Transpose(used, m*n, matrices, lanes, a.Data[k*m*n:], m*n)
			micro.Transpose(used, m, vectors, lanes, b[k*m:], m)
			copy(probes, freshProbes)
			sound := micro.SolveLanes(e, m, n, matrices, vectors, probes, a.Data[min(k+lanes, hi-1)*m*n:], quickTolerance[T]())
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

// SolveBatchLU solves a.At(k)*x = b for each k. x and b hold one vector after
// another, and x may be b. Up to order 32, each vector instruction works on 4 or 8
// systems. One that is larger, ill-conditioned, badly scaled or unstable in
// elimination is solved as by [Solve]. It counts as singular if no digit would be correct.
//
// A system that fails gets NaN for its solution and its error in status[k], and
// spoils no other; the rest of status is set to nil. status itself may be nil. If
// any system fails, the error that is returned counts them and wraps the first.
// A batch reports no progress.
func SolveBatchLU[T Float](p policy.Policy, x []T, status []error, a Batch[T], b []T) error {
	return solveBatch(p, "dense.SolveBatchLU", micro.LU, x, status, a, b, func() singleSolver[T] {
		return func(c call.Call, a Matrix[T], b []T) ([]T, error) {
			y, err := solveScaled(c, a, column(b))
			return y.Data, orSingular(err, solver.ErrSingular)
		}
	})
}

// SolveBatchCholesky is [SolveBatchLU] by [Cholesky], for the symmetric positive
// definite matrices in the upper triangles of a.
func SolveBatchCholesky[T Float](p policy.Policy, x []T, status []error, a Batch[T], b []T) error {
	return solveBatch(p, "dense.SolveBatchCholesky", micro.Cholesky, x, status, a, b, func() singleSolver[T] {
		f, y := blankCholesky(storage(a.At(0), false)), make([]T, a.Rows)
		return func(c call.Call, a Matrix[T], b []T) ([]T, error) {
			copy(y, b)
			f.factorCopy(&c, "a", a.view())
			c.Fail(orSingular(f.solve(&c, linalg.Column(y), AsIs), solver.ErrNotPositiveDefinite))
			return y, c.Err()
		}
	})
}

// SolveBatchQR is [SolveBatchLU] by [LeastSquares], for square or tall systems. One
// that lacks full rank counts as singular. x may be b only if they are square.
func SolveBatchQR[T Float](p policy.Policy, x []T, status []error, a Batch[T], b []T) error {
	return solveBatch(p, "dense.SolveBatchQR", micro.QR, x, status, a, b, func() singleSolver[T] {
		return func(c call.Call, a Matrix[T], b []T) ([]T, error) {
			y, pivoted, warning := fit(&c, a, column(b), 0)
			if c.Err() == nil && pivoted != nil && pivoted.rank < a.Cols {
				failAt(&c, pivoted.order[pivoted.rank], solver.ErrSingular)
			}
			c.Fail(orSingular(warning, solver.ErrSingular))
			return y.Data, c.Err()
		}
	})
}
