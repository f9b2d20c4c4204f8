package micro

import "github.com/godpp/godpp/solver/internal/scalar"

// An Elimination is a way for [SolveLanes] to make a matrix triangular.
type Elimination int

// The eliminations.
const (
	LU       Elimination = iota // with partial pivoting
	Cholesky                    // without square roots, on the upper triangle
	QR                          // by Givens rotations; the matrix may be tall
)

// MaxGrowth is the factor by which a stable elimination may enlarge the elements of a small matrix.
const MaxGrowth = 32

// SolveLanes solves [Lanes] systems of m×n, with n > 0, at once. System s has
// A(i, j) in a[(i*n+j)*Lanes+s], which is destroyed, and b(i) in b[i*Lanes+s],
// which becomes the solution. probe is a second right-hand side like b. If it is
// random, its solution shows a large inverse that the pivots hide. Meanwhile as
// much as a holds is fetched into the cache from next, which must not be empty.
//
// Bit s of the result is set if nothing in system s overflowed, lost digits to
// underflow or grew by MaxGrowth, and each pivot, and each reciprocal of the
// probe's solution, is over tolerance > 0 times the largest magnitude met. For
// Cholesky, the lower triangle must also be zero or the mirror of the upper, to
// within tolerance times the least pivot.
func SolveLanes[T Float](e Elimination, m, n int, a, b, probe, next []T, tolerance T) (sound int) {
	lanes := Lanes[T]()
	if vectorized() {
		matrices, vectors, probes := span(a, m*n*lanes-1), span(b, m*lanes-1), span(probe, m*lanes-1)
		switch e {
		case LU:
			return luLanesAVX2(scalar.IsDouble[T](), m, n, matrices, vectors, probes, span(next, 0), float64(tolerance))
		case Cholesky:
			return choleskyLanesAVX2(scalar.IsDouble[T](), m, n, matrices, vectors, probes, span(next, 0), float64(tolerance))
		default:
			return qrLanesAVX2(scalar.IsDouble[T](), m, n, matrices, vectors, probes, span(next, 0), float64(tolerance))
		}
	}
	for s := range lanes {
		l := lane[T]{m: m, n: n, step: lanes, a: a[s:], sides: [2][]T{b[s:], probe[s:]}, tolerance: tolerance}
		var given T
		for i := 0; i < m*n && e == LU; i++ {
			given = max(given, Abs(l.a[i*lanes]))
		}
		if e == Cholesky {
			l.measureAsymmetry()
		}
		for k := range n {
			switch e {
			case LU:
				l.eliminate(k)
			case Cholesky:
				l.eliminateSymmetric(k)
			default:
				l.rotate(k)
			}
		}
		if l.substitute(e == Cholesky) && (e != LU || l.largest < MaxGrowth*given) {
			sound |= 1 << s
		}
	}
	return sound
}

// A lane is one system, whose elements lie step apart.
type lane[T Float] struct {
	m, n, step         int
	a                  []T
	sides              [2][]T // b and the probe
	tolerance, largest T
	asymmetry          T
	underflowed        bool
}

func (l *lane[T]) row(i, from int) []T { return l.a[(i*l.n+from)*l.step : ((i+1)*l.n-1)*l.step+1] }

// subtract takes multiplier times row k from row i, from the given column on.
func (l *lane[T]) subtract(i, k, from int, multiplier T) {
	top, own := l.row(k, from), l.row(i, from)
	for j := 0; j < len(top); j += l.step {
		own[j] -= multiplier * top[j]
	}
	for _, b := range l.sides {
		b[i*l.step] -= multiplier * b[k*l.step]
	}
}

func (l *lane[T]) eliminate(k int) {
	top := l.row(k, k)
	for i := k + 1; i < l.m; i++ {
		if own := l.row(i, k); Abs(own[0]) > Abs(top[0]) {
			for j := 0; j < len(top); j += l.step {
				top[j], own[j] = own[j], top[j]
			}
			for _, b := range l.sides {
				b[k*l.step], b[i*l.step] = b[i*l.step], b[k*l.step]
			}
		}
	}
	for i := k + 1; i < l.m; i++ {
		l.subtract(i, k, k, l.row(i, k)[0]/top[0])
	}
}

// measureAsymmetry finds how far the lower triangle is from zero or the mirror, whichever is nearer.
func (l *lane[T]) measureAsymmetry() {
	var fromZero, fromMirror T
	for i := range l.n {
		for j := range i {
			lower := l.a[(i*l.n+j)*l.step]
			fromZero += Abs(lower)
			fromMirror += Abs(lower - l.a[(j*l.n+i)*l.step])
		}
	}
	l.asymmetry = min(fromZero, fromMirror)
}

func (l *lane[T]) eliminateSymmetric(k int) {
	top := l.row(k, k)
	for i := k + 1; i < l.n; i++ {
		head := top[(i-k)*l.step]
		multiplier := head / top[0]
		l.largest = max(l.largest, multiplier*head)
		l.subtract(i, k, i, multiplier)
	}
}

func (l *lane[T]) rotate(k int) {
	top := l.row(k, k)
	for i := k + 1; i < l.m; i++ {
		own := l.row(i, k)
		square := top[0]*top[0] + own[0]*own[0]
		l.underflowed = l.underflowed || !scalar.IsFinite(1/square/l.tolerance)
		length := Sqrt(square)
		cos, sin := top[0]/length, own[0]/length
		top[0] = length
		for j := l.step; j < len(top); j += l.step {
			top[j], own[j] = cos*top[j]+sin*own[j], cos*own[j]-sin*top[j]
		}
		for _, b := range l.sides {
			x, y := b[k*l.step], b[i*l.step]
			b[k*l.step], b[i*l.step] = cos*x+sin*y, cos*y-sin*x
		}
	}
}

func (l *lane[T]) substitute(definite bool) (sound bool) {
	smallest, inverse := Abs(l.a[0]), T(0)
	for k := l.n - 1; k >= 0; k-- {
		u, x, y := l.row(k, k), l.sides[0][k*l.step:], l.sides[1][k*l.step:]
		for j := len(u) - 1; j > 0; j -= l.step {
			x[0] -= u[j] * x[j]
			y[0] -= u[j] * y[j]
			l.largest = max(l.largest, Abs(u[j]))
		}
		if x[0], y[0] = x[0]/u[0], y[0]/u[0]; !scalar.IsFinite(x[0]) || !scalar.IsFinite(y[0]) || definite && u[0] < 0 {
			return false
		}
		l.largest, smallest, inverse = max(l.largest, Abs(u[0])), min(smallest, Abs(u[0])), max(inverse, Abs(y[0]))
	}
	return min(smallest, 1/inverse) > l.tolerance*l.largest && l.asymmetry <= l.tolerance*smallest && !l.underflowed
}
