package subspace

import (
	"math"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A schur brings a matrix to the real Schur form Qᵀ·T·Q by Francis's QR iteration.
// gonum has that too, but for a large basis it would run for seconds and see no cancellation.
type schur struct {
	call *call.Call
	t, q matrix
}

// generalPairs overwrites h, whose entries are at most about 1. It returns nil if it fails.
func generalPairs(c *call.Call, h matrix) ritzPairs {
	s := schur{c, h, linalg.New[float64](h.Rows, h.Rows)}
	for i := range h.Rows {
		s.q.Set(i, i, 1)
	}
	if s.toHessenberg(); !s.iterate() {
		return nil
	}
	return s.pairs()
}

// reflector turns x into the v, with v[0] = 1, for which I - tau·v·vᵀ maps x to beta times the first axis.
func reflector(x []float64) (beta, tau float64) {
	beta, tau = gonum.Implementation{}.Dlarfg(len(x), x[0], x[1:], 1)
	x[0] = 1
	return beta, tau
}

func (s schur) toHessenberg() {
	n := s.t.Rows
	column, sum := make([]float64, n), make([]float64, n)
	for k := 1; k < n-1 && s.call.Spend(n*n) == nil; k++ {
		v := column[k:]
		for i := range v {
			v[i] = s.t.At(k+i, k-1)
			s.t.Set(k+i, k-1, 0)
		}
		beta, tau := reflector(v)
		for _, m := range [...]matrix{s.t, s.q} {
			clear(sum)
			for i, weight := range v {
				micro.AddScaled(sum, weight, m.Row(k+i))
			}
			for i, weight := range v {
				micro.AddScaled(m.Row(k+i), -tau*weight, sum)
			}
		}
		s.t.Set(k, k-1, beta)
		for i := range n {
			row := s.t.Row(i)[k:]
			micro.AddScaled(row, -tau*micro.Dot(row, v), v)
		}
	}
}

// iterate splits off blocks of one or two rows from the bottom, and reports whether it reached the top.
func (s schur) iterate() bool {
	const maxSweeps, patient, negligible = 300, 30, 0x1p-300
	t, epsilon := s.t, scalar.Epsilon[float64]()
	for hi, sweeps := t.Rows-1, 0; hi >= 0; {
		if sweeps > maxSweeps || s.call.Spend(8*hi*t.Rows) != nil {
			return false
		}
		floor, lo := negligible, hi
		if sweeps > patient { // settle for an error that is small beside the whole matrix
			floor = epsilon
		}
		for lo > 0 && math.Abs(t.At(lo, lo-1)) > max(epsilon*(math.Abs(t.At(lo-1, lo-1))+math.Abs(t.At(lo, lo))), floor) {
			lo--
		}
		if lo > 0 {
			t.Set(lo, lo-1, 0)
		}
		if hi-lo > 1 {
			sweeps++
			s.sweep(lo, hi, sweeps%10 == 0)
			continue
		}
		if lo < hi {
			s.standardize(lo)
		}
		hi, sweeps = lo-1, 0
	}
	return true
}

// sweep takes one double-shift step on rows lo to hi. Exceptional shifts break a cycle.
func (s schur) sweep(lo, hi int, exceptional bool) {
	t := s.t
	a, d, bc := t.At(hi-1, hi-1), t.At(hi, hi), t.At(hi-1, hi)*t.At(hi, hi-1)
	if exceptional {
		w := math.Abs(t.At(hi, hi-1)) + math.Abs(t.At(hi-1, hi-2))
		a, d, bc = d+0.75*w, d+0.75*w, -0.4375*w*w
	}
	top := t.At(lo, lo)
	bulge := []float64{((top-a)*(top-d)-bc)/t.At(lo+1, lo) + t.At(lo, lo+1), (top - a) + (t.At(lo+1, lo+1) - d), t.At(lo+2, lo+1)}
	for k := lo; k < hi; k++ {
		v := bulge[:min(3, hi-k+1)]
		for i := 0; i < len(v) && k > lo; i++ {
			v[i] = t.At(k+i, k-1)
			t.Set(k+i, k-1, 0)
		}
		beta, tau := reflector(v)
		if k > lo {
			t.Set(k, k-1, beta)
		}
		reflect(t.Sub(k, k, len(v), t.Cols-k), v, tau)
		reflect(t.Sub(0, k, min(k+3, hi)+1, len(v)).T(), v, tau)
		reflect(s.q.RowRange(k, k+len(v)), v, tau)
	}
}

// reflect multiplies m, which has two or three rows, by I - tau·v·vᵀ.
func reflect(m matrix, v []float64, tau float64) {
	// Without a third row, the second stands in for it with no weight.
	second, third, v1, v2 := m.RowStride, m.RowStride, v[1], 0.0
	if len(v) == 3 {
		third, v2 = 2*m.RowStride, v[2]
	}
	data := m.Data
	for at := 0; at < m.Cols*m.ColStride; at += m.ColStride {
		x, y, z := data[at], data[at+second], data[at+third]
		sum := tau * (x + v1*y + v2*z)
		data[at+third] = z - sum*v2
		data[at], data[at+second] = x-sum, y-sum*v1
	}
}

// standardize makes the block of rows k and k+1 triangular, or if its eigenvalues are complex, gives it an even diagonal.
func (s schur) standardize(k int) {
	t := s.t
	a, b, c, d, _, _, _, _, cos, sin := gonum.Implementation{}.Dlanv2(t.At(k, k), t.At(k, k+1), t.At(k+1, k), t.At(k+1, k+1))
	for _, m := range [...]matrix{t, t.T(), s.q} {
		for j := range m.Cols {
			x, y := m.At(k, j), m.At(k+1, j)
			m.Set(k, j, cos*x+sin*y)
			m.Set(k+1, j, cos*y-sin*x)
		}
	}
	copy(t.Row(k)[k:], []float64{a, b})
	copy(t.Row(k + 1)[k:], []float64{c, d})
}

// pairs finds the eigenvectors of the Schur form, a few at a time, and turns them into those of the first matrix.
func (s schur) pairs() (pairs ritzPairs) {
	const width = 32
	t, n := s.t, s.t.Rows
	startsPair := func(k int) bool { return k+1 < n && t.At(k+1, k) != 0 }
	columns, work := linalg.New[float64](n, n), make([]float64, 3*n)
	for lo := 0; lo < n && s.call.Spend(width*n*n) == nil; {
		hi := min(lo+width, n)
		if startsPair(hi - 1) {
			hi++
		}
		selected := make([]bool, n)
		for k := lo; k < hi; k++ {
			selected[k] = true
		}
		gonum.Implementation{}.Dtrevc3(lapack.EVRight, lapack.EVSelected, selected, n, t.Data, n, nil, 1, columns.Data[lo:], n, hi-lo, work, len(work))
		lo = hi
	}
	vectors := linalg.New[float64](n, n)
	if linalg.Mul(s.call, vectors, 1, columns.T(), s.q, 0); s.call.Err() != nil {
		return nil
	}
	for k := 0; k < n; k++ {
		if !startsPair(k) {
			micro.Divide(vectors.Row(k), micro.Norm(vectors.Row(k)))
			pairs = append(pairs, ritzPair{complex(t.At(k, k), 0), vectors.Row(k)})
			continue
		}
		// The one below the axis leads, since it is above the axis as an eigenvalue of A.
		re, im, height := vectors.Row(k), vectors.Row(k+1), math.Sqrt(math.Abs(t.At(k, k+1)))*math.Sqrt(math.Abs(t.At(k+1, k)))
		norm := math.Hypot(micro.Norm(re), micro.Norm(im))
		micro.Divide(re, norm)
		micro.Divide(im, -norm)
		pairs = append(pairs, ritzPair{complex(t.At(k, k), -height), re}, ritzPair{complex(t.At(k, k), height), im})
		k++
	}
	return pairs
}
