package micro

// An Elimination is a way for [SolveLanes] to make a matrix triangular.
type Elimination int

// The eliminations.
const (
	LU       Elimination = iota // with partial pivoting
	Cholesky                    // without square roots, on the upper triangle
	QR                          // by Givens rotations; the matrix may be tall
)

// SolveLanes solves [Lanes] systems of m×n, with n > 0, at once. System s has
// A(i, j) in a[(i*n+j)*Lanes+s], which is destroyed, and b(i) in b[i*Lanes+s],
// which becomes the solution.
//
// Bit s of the result is set if nothing in system s overflowed or lost digits to
// underflow, and each pivot is over tolerance > 0 times the largest magnitude met.
func SolveLanes[T Float](e Elimination, m, n int, a, b []T, tolerance T) (sound int) {
	lanes := Lanes[T]()
	if vectorized() {
		matrices, vectors := span(a, m*n*lanes-1), span(b, m*lanes-1)
		switch e {
		case LU:
			return luLanesAVX2(wide[T](), m, n, matrices, vectors, float64(tolerance))
		case Cholesky:
			return choleskyLanesAVX2(wide[T](), m, n, matrices, vectors, float64(tolerance))
		default:
			return qrLanesAVX2(wide[T](), m, n, matrices, vectors, float64(tolerance))
		}
	}
	for s := range lanes {
		l := lane[T]{m: m, n: n, step: lanes, a: a[s:], b: b[s:], tolerance: tolerance}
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
		if l.substitute(e == Cholesky) {
			sound |= 1 << s
		}
	}
	return sound
}

// A lane is one system, whose elements lie step apart.
type lane[T Float] struct {
	m, n, step         int
	a, b               []T
	tolerance, largest T
	underflowed        bool
}

func (l *lane[T]) row(i, from int) []T { return l.a[(i*l.n+from)*l.step : ((i+1)*l.n-1)*l.step+1] }

// subtract takes multiplier times row k from row i, from the given column on.
func (l *lane[T]) subtract(i, k, from int, multiplier T) {
	top, own := l.row(k, from), l.row(i, from)
	for j := 0; j < len(top); j += l.step {
		own[j] -= multiplier * top[j]
	}
	l.b[i*l.step] -= multiplier * l.b[k*l.step]
}

func (l *lane[T]) eliminate(k int) {
	top := l.row(k, k)
	for i := k + 1; i < l.m; i++ {
		if own := l.row(i, k); Abs(own[0]) > Abs(top[0]) {
			for j := 0; j < len(top); j += l.step {
				top[j], own[j] = own[j], top[j]
			}
			l.b[k*l.step], l.b[i*l.step] = l.b[i*l.step], l.b[k*l.step]
		}
	}
	for i := k + 1; i < l.m; i++ {
		l.subtract(i, k, k, l.row(i, k)[0]/top[0])
	}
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
		l.underflowed = l.underflowed || !IsFinite(1/square/l.tolerance)
		length := Sqrt(square)
		cos, sin := top[0]/length, own[0]/length
		top[0] = length
		for j := l.step; j < len(top); j += l.step {
			top[j], own[j] = cos*top[j]+sin*own[j], cos*own[j]-sin*top[j]
		}
		x, y := &l.b[k*l.step], &l.b[i*l.step]
		*x, *y = cos**x+sin**y, cos**y-sin**x
	}
}

func (l *lane[T]) substitute(definite bool) (sound bool) {
	smallest := Abs(l.a[0])
	for k := l.n - 1; k >= 0; k-- {
		u, x := l.row(k, k), l.b[k*l.step:]
		for j := len(u) - 1; j > 0; j -= l.step {
			x[0] -= u[j] * x[j]
			l.largest = max(l.largest, Abs(u[j]))
		}
		if x[0] /= u[0]; !IsFinite(x[0]) || definite && u[0] < 0 {
			return false
		}
		l.largest, smallest = max(l.largest, Abs(u[0])), min(smallest, Abs(u[0]))
	}
	return smallest > l.tolerance*l.largest && !l.underflowed
}
