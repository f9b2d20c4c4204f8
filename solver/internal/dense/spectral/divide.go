package spectral

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A tree halves the rows of a band down to none, and joins them again.
type tree struct {
	skip int // the rows at the middle that belong to neither half
	join func(c *call.Call, lo, mid, hi int) (converged bool)
}

// walk visits the nodes within depth levels of [lo, hi), children first. Those at that depth go to cut.
func (t tree) walk(lo, hi, depth int, cut func(lo, hi int), visit func(lo, mid, hi int)) {
	switch mid := (lo + hi) / 2; {
	case hi-lo+t.skip < 2:
	case depth == 0:
		cut(lo, hi)
	default:
		t.walk(lo, mid, depth-1, cut, visit)
		t.walk(mid+t.skip, hi, depth-1, cut, visit)
		visit(lo, mid, hi)
	}
}

// conquer solves the subtrees side by side, and shares out each join above them.
func (t tree) conquer(c *call.Call, n int) {
	var failed atomic.Bool
	joinOn := func(c *call.Call) func(lo, mid, hi int) {
		return func(lo, mid, hi int) {
			if c.Err() == nil && !t.join(c, lo, mid, hi) {
				failed.Store(true)
			}
		}
	}
	depth := math.MaxInt
	if c.Parallel(n, n, n) {
		const smallestShared = 128 // a smaller join has too little to share out
		depth = min(bits.Len(uint(c.Workers()))+1, bits.Len(uint(n/smallestShared)))
		var subtrees [][2]int
		t.walk(0, n, depth, func(lo, hi int) { subtrees = append(subtrees, [2]int{lo, hi}) }, func(_, _, _ int) {})
		c.Each(len(subtrees), 1, func(c *call.Call, i, _ int) {
			t.walk(subtrees[i][0], subtrees[i][1], math.MaxInt, nil, joinOn(c))
		})
	}
	t.walk(0, n, depth, func(_, _ int) {}, joinOn(c))
	require(c, !failed.Load())
	c.Report("diagonalize", n, n)
}

// eigenvectors overwrites b.d with the eigenvalues of the tridiagonal b, in no
// order, and the rows of z with their vectors (Cuppen, 1981).
func (b band) eigenvectors(c *call.Call, z linalg.View[float64]) {
	linalg.SetIdentity(c, z)
	for i, e := range b.e[:len(b.e)-1] {
		b.d[i] -= math.Abs(e)
		b.d[i+1] -= math.Abs(e)
	}
	tree{join: func(c *call.Call, lo, mid, hi int) bool {
		m, e := newMerge(b.d[lo:hi], mid-lo), b.e[mid-1]
		m.right = basis{z.Sub(lo, lo, hi-lo, hi-lo), mid - lo}
		scale := scalar.UnitScale(max(micro.MaxAbs(m.d), math.Abs(e)))
		weight := math.Sqrt(math.Abs(e) * scale)
		for i := lo; i < hi; i++ {
			m.z[i-lo] = weight*z.At(i, mid-1) + math.Copysign(weight, e)*z.At(i, mid)
		}
		return m.run(c, scale)
	}}.conquer(c, len(b.d))
}

// singularVectors overwrites b.d with the singular values of the bidiagonal b, in
// no order, and the rows of u and v with their vectors. Every node has one more
// column than rows, and keeps its null vector last, so v has order len(b.d)+1.
func (b band) singularVectors(c *call.Call, u, v linalg.View[float64]) {
	linalg.SetIdentity(c, u)
	linalg.SetIdentity(c, v)
	tree{skip: 1, join: func(c *call.Call, lo, mid, hi int) bool {
		n, tip := hi-lo, mid-lo
		m, d, e := newMerge(b.d[lo:hi], tip+1), b.d[mid], b.e[mid]
		largest := max(micro.MaxAbs(m.d), math.Abs(e))
		if largest == 0 {
			return true
		}
		scale := scalar.UnitScale(largest)
		m.singular, m.tip, m.d[tip], m.supports[tip] = true, tip, 0, bothHalves
		m.left, m.right = basis{u.Sub(lo, lo, n, n), tip + 1}, basis{v.Sub(lo, lo, n+1, n+1), tip + 1}
		weight := func(i int) float64 { return d*scale*m.right.At(i, tip) + e*scale*m.right.At(i, tip+1) }
		for i := range m.z {
			m.z[i] = weight(i)
		}
		// One mix of the halves' null vectors is null for the whole.
		if x, y := m.z[tip], weight(n); math.Abs(y) > epsilon*epsilon {
			m.z[tip] = math.Hypot(x, y)
			rotate(m.right.Row(tip), m.right.Row(n), x/m.z[tip], y/m.z[tip])
		}
		return m.run(c, scale)
	}}.conquer(c, len(b.d))
}
