package gputest

import (
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

func eachEntry(a backend.CSR, values []byte, f func(i, j int, x float64)) {
	for i := range a.Rows() {
		for at := a.Offsets[i]; at < a.Offsets[i+1]; at++ {
			f(i, int(a.Columns[at]), floats{values, a.Values.Size}.at(at))
		}
	}
}

func (s session) product(y backend.Array, a backend.CSR, x backend.Array, width, yStride, xStride int, transposed bool) error {
	bytes, err := s.reach(y, a.Values, x)
	if err != nil {
		return err
	}
	sums := make([]float64, y.Len)
	eachEntry(a, bytes[1], func(i, j int, value float64) {
		if transposed {
			i, j = j, i
		}
		for k := range width {
			sums[i*yStride+k] += value * floats{bytes[2], x.Size}.at(j*xStride+k)
		}
	})
	for at, sum := range sums {
		if at%yStride < width {
			floats{bytes[0], y.Size}.set(at, sum)
		}
	}
	return nil
}

func (s session) MulVec(y backend.Array, a backend.CSR, x backend.Array, transposed bool) error {
	return s.product(y, a, x, 1, 1, 1, transposed)
}

func (s session) MulDense(y backend.Array, a backend.CSR, x backend.Array, width, yStride, xStride int) error {
	return s.product(y, a, x, width, yStride, xStride, false)
}

func (s session) Survey(a backend.CSR, diagonal backend.Array) (backend.Survey, error) {
	bytes, err := s.reach(diagonal, a.Values)
	if err != nil {
		return backend.Survey{}, err
	}
	found, entries := backend.Survey{Finite: true, Symmetric: true}, map[[2]int]float64{}
	rows, cols, positive := make([]float64, a.Cols), make([]float64, a.Cols), make([]float64, a.Cols)
	eachEntry(a, bytes[1], func(i, j int, x float64) {
		entries[[2]int{i, j}], rows[i], cols[j] = x, max(rows[i], math.Abs(x)), max(cols[j], math.Abs(x))
	})
	for at, x := range entries {
		found.Finite, found.Symmetric = found.Finite && x*0 == 0, found.Symmetric && x == entries[[2]int{at[1], at[0]}]
	}
	for i := range positive {
		if positive[i] = entries[[2]int{i, i}]; diagonal.Len > 0 {
			floats{bytes[0], diagonal.Size}.set(i, positive[i])
		}
	}
	found.RowSpread, found.ColSpread, found.DiagonalSpread = linalg.Spread(rows), linalg.Spread(cols), linalg.Spread(positive)
	return found, nil
}

func (s session) CombineVectors(operation backend.Operation, y backend.Array, beta, alpha float64, x, z backend.Array) (sum float64, err error) {
	bytes, err := s.reach(y, x, z)
	if err != nil {
		return 0, err
	}
	out, first, second := floats{bytes[0], y.Size}, floats{bytes[1], y.Size}, floats{bytes[2], y.Size}
	term := func(factor float64, v floats, i int) float64 {
		if factor == 0 {
			return 0
		}
		return factor * v.at(i)
	}
	for i := range y.Len {
		switch operation {
		case backend.Dot:
			sum += out.at(i) * first.at(i)
		case backend.Multiply:
			out.set(i, first.at(i)*second.at(i))
		case backend.Divide:
			out.set(i, first.at(i)/second.at(i))
		default:
			out.set(i, term(beta, out, i)+term(alpha, first, i))
			sum += out.at(i) * out.at(i)
		}
	}
	return sum, nil
}

// sparseFactors are dense. tau is nil for Cholesky.
type sparseFactors struct {
	a   linalg.View[float64]
	tau []float64
}

func (s session) FactorSparse(method backend.Method, a backend.CSR, floor float64) (_ backend.SparseFactors, brokeDown bool, err error) {
	if _, err := s.reach(backend.Array{}, a.Values); err != nil {
		return nil, false, err
	}
	f := sparseFactors{a: linalg.New[float64](a.Rows(), a.Cols)}
	eachEntry(a, a.Values.Bytes, f.a.Set)
	for i := range a.Cols {
		if !slices.Contains(a.Columns[a.Offsets[i]:a.Offsets[i+1]], int32(i)) {
			return nil, false, fmt.Errorf("row %d has no entry on the diagonal, so cuSOLVER's factors would fill in", i)
		}
	}
	if method == backend.QR {
		f.tau = make([]float64, a.Cols)
		factor.QR(serial(), f.a, f.tau)
	} else if factor.Cholesky(serial(), f.a) != factor.Success {
		return f, true, nil
	}
	for j := range a.Cols {
		if math.Abs(f.a.At(j, j)) <= floor {
			return f, true, nil
		}
	}
	return f, false, s.ctx.Err()
}

func (f sparseFactors) Solve(x, b []float64) error {
	y := linalg.Column(slices.Clone(b))
	if f.tau == nil {
		factor.SolveCholesky(serial(), f.a, y)
	} else {
		factor.ApplyQ(serial(), f.a, f.tau, true, y)
		linalg.Solve(serial(), f.a.RowRange(0, len(x)).Upper(), y.RowRange(0, len(x)))
	}
	copy(x, y.Data)
	return nil
}

func (f sparseFactors) Bytes() int64 { return int64(8 * len(f.a.Data)) }

func (sparseFactors) Free() {}
