package scan

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// ways is how many stretches of a tile are stepped side by side, to hide the latency of each step.
const ways = 4

// LinearRecurrence sets dst[i] to a[i]*dst[i-1] + b[i], with init before dst[0].
// All three are as long, and dst may be a or b.
//
// Integers are exact. Floats are regrouped through products of neighbouring a[i]
// where that changes only the rounding. A stretch in which those grow a thousandfold, or grow against
// b, or in which overflow, underflow or a NaN matters, is stepped through as a plain loop would.
func LinearRecurrence[T op.Number](p policy.Policy, dst, a, b []T, init T) error {
	const fn = "scan.LinearRecurrence"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("a", a), jobs.Slice("b", b)); err != nil {
		return err
	}
	if err := check.First(check.Elementwise(fn, dst, "a", a), check.Elementwise(fn, dst, "b", b)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).LinearRecurrence(backend.Named("dst", dst), backend.Named("a", a), backend.Named("b", b), backend.BytesOf(init))
	}
	// There is no look-back, because a carry may have to read the inputs that its tile overwrites.
	job := jobs.Builtin[T](fn, len(dst))
	loan := policy.Borrow[[ways]stretch[T]](p, job.Tiles())
	defer loan.Return()
	tiles := loan.Data
	if err := p.Run(job, func(t policy.Tile) {
		for w := range ways {
			lo, hi := wayOf(t, w)
			tiles[t.Index][w] = summarize(a[lo:hi], b[lo:hi])
		}
	}); err != nil {
		return err
	}
	carry := init
	if err := p.WithWorkers(1).Run(job, func(t policy.Tile) {
		for w := range ways {
			lo, hi := wayOf(t, w)
			carry = tiles[t.Index][w].enter(carry, a[lo:hi], b[lo:hi])
		}
	}); err != nil {
		return err
	}
	return p.Run(job, func(t policy.Tile) { recur(dst[t.Lo:t.Hi], a[t.Lo:t.Hi], b[t.Lo:t.Hi], &tiles[t.Index]) })
}

// wayOf returns the bounds of one of a tile's stretches. The last takes what is left over.
func wayOf(t policy.Tile, w int) (lo, hi int) {
	n := (t.Hi - t.Lo) / ways
	if w == ways-1 {
		return t.Lo + w*n, t.Hi
	}
	return t.Lo + w*n, t.Lo + (w+1)*n
}

// A stretch is many steps as one map.
type stretch[T op.Number] struct {
	affine[T]
	// serial says that the map cannot stand for the steps, whatever value enters them.
	serial bool
	start  T
}

func summarize[T op.Number](a, b []T) stretch[T] {
	// Short products seldom reach the subnormal numbers, on which some processors are slow.
	const chunk = 32 * ways
	s := stretch[T]{affine: affine[T]{scale: 1}}
	if limits, rounds := limitsOf[T](); rounds && len(a) > 0 {
		s.serial = grows(a) || !(kernel.LargestPart(b) < limits.huge)
	}
	for lo := 0; lo < len(a) && !s.serial; lo += chunk {
		for _, f := range compose(a[lo:min(lo+chunk, len(a))], b[lo:]) {
			s.affine = s.then(f)
		}
	}
	return s
}

// enter notes the value before the stretch, and returns the one after it.
func (s *stretch[T]) enter(x T, a, b []T) T {
	s.start = x
	if after, trusted := s.jump(x); trusted && !s.serial && !s.magnifies(x, after) {
		return after
	}
	for i := 0; i < len(a) && x == x; i++ {
		x = T(a[i]*x) + b[i]
	}
	return x
}

// compose returns the map of each quarter. The last also takes what is left over.
func compose[T op.Number](a, b []T) [ways]affine[T] {
	n := len(a) / ways
	var s0, s1, s2, s3, x0, x1, x2, x3 T = 1, 1, 1, 1, 0, 0, 0, 0
	for i := range n {
		a0, a1, a2, a3 := a[i], a[n+i], a[2*n+i], a[3*n+i]
		s0, s1, s2, s3 = s0*a0, s1*a1, s2*a2, s3*a3
		x0, x1, x2, x3 = T(a0*x0)+b[i], T(a1*x1)+b[n+i], T(a2*x2)+b[2*n+i], T(a3*x3)+b[3*n+i]
	}
	last := affine[T]{s3, x3}
	for i := ways * n; i < len(a); i++ {
		last = last.then(affine[T]{a[i], b[i]})
	}
	return [ways]affine[T]{{s0, x0}, {s1, x1}, {s2, x2}, last}
}

func recur[T op.Number](dst, a, b []T, s *[ways]stretch[T]) {
	n := len(a) / ways
	x0, x1, x2, x3 := s[0].start, s[1].start, s[2].start, s[3].start
	for i := range n {
		x0, x1, x2, x3 = T(a[i]*x0)+b[i], T(a[n+i]*x1)+b[n+i], T(a[2*n+i]*x2)+b[2*n+i], T(a[3*n+i]*x3)+b[3*n+i]
		dst[i], dst[n+i], dst[2*n+i], dst[3*n+i] = x0, x1, x2, x3
	}
	for i := ways * n; i < len(a); i++ {
		x3 = T(a[i]*x3) + b[i]
		dst[i] = x3
	}
}
