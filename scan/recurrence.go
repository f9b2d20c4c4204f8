package scan

import (
	"slices"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// An affine is the map x -> scale*x + shift.
type affine[T op.Number] struct{ scale, shift T }

// at applies f. A scale that has overflowed does not spoil an x of 0.
func (f affine[T]) at(x T) T {
	if x == 0 {
		return f.shift
	}
	return T(f.scale*x) + f.shift
}

func (f affine[T]) then(g affine[T]) affine[T] { return affine[T]{f.scale * g.scale, g.at(f.shift)} }

// ways is how many stretches of a tile are stepped side by side, to hide the latency of each step.
const ways = 4

// LinearRecurrence sets dst[i] to a[i]*dst[i-1] + b[i], with init before dst[0].
// All three are as long, and dst may be a or b.
//
// Integers are exact. Floats are regrouped, through products of up to a few
// thousand neighbouring a[i], which must not overflow.
func LinearRecurrence[T op.Number](p policy.Policy, dst, a, b []T, init T) error {
	const fn = "scan.LinearRecurrence"
	if err := check.First(check.Elementwise(fn, dst, "a", a), check.Elementwise(fn, dst, "b", b)); err != nil {
		return err
	}
	// The state is a constant map; a tile's aggregate is its stretches' maps.
	type steps = [ways]affine[T]
	join := func(state, tile steps) steps {
		for _, f := range tile {
			state[0].shift = f.at(state[0].shift)
		}
		return state
	}
	_, err := policy.Chain(p, jobs.Builtin[T](fn, len(dst)), steps{{shift: init}}, join, func(t policy.Tile, link policy.Link[steps]) {
		a, b := a[t.Lo:t.Hi], b[t.Lo:t.Hi]
		maps := compose(a, b)
		starts := [ways]T{link.LookBack(maps)[0].shift}
		for w := 1; w < ways; w++ {
			starts[w] = maps[w-1].at(starts[w-1])
		}
		recur(dst[t.Lo:t.Hi], a, b, starts)
	})
	return err
}

// compose returns the map of each stretch. The last also takes what is left over.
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

func recur[T op.Number](dst, a, b []T, starts [ways]T) {
	n := len(a) / ways
	x0, x1, x2, x3 := starts[0], starts[1], starts[2], starts[3]
	for i := range n {
		x0, x1, x2, x3 = T(a[i]*x0)+b[i], T(a[n+i]*x1)+b[n+i], T(a[2*n+i]*x2)+b[2*n+i], T(a[3*n+i]*x3)+b[3*n+i]
		dst[i], dst[n+i], dst[2*n+i], dst[3*n+i] = x0, x1, x2, x3
	}
	for i := ways * n; i < len(a); i++ {
		x3 = T(a[i]*x3) + b[i]
		dst[i] = x3
	}
}

// Polynomial returns the sum of coefficients[i] * x^i, by Horner's rule within
// and between tiles. Integers wrap. Floats are regrouped, through powers of x
// up to about the ten-thousandth, which must not overflow.
func Polynomial[T op.Number](p policy.Policy, coefficients []T, x T) (T, error) {
	job := jobs.Builtin[T]("scan.Polynomial", len(coefficients))
	values := policy.Borrow[T](p, job.Tiles())
	defer values.Return()
	if err := p.Run(job, func(t policy.Tile) { values.Data[t.Index] = horner(coefficients[t.Lo:t.Hi], x) }); err != nil {
		return 0, err
	}
	step := affine[T]{scale: 1}
	for square, n := x, job.TileSize; n > 0; square, n = square*square, n/2 {
		if n%2 == 1 {
			step.scale *= square
		}
	}
	var result T
	for _, step.shift = range slices.Backward(values.Data) {
		result = step.at(result)
	}
	return result, nil
}

// horner evaluates four polynomials in x^4 side by side.
func horner[T op.Number](c []T, x T) T {
	var sum [ways]T
	whole := len(c) - len(c)%ways
	copy(sum[:], c[whole:])
	x4 := (x * x) * (x * x)
	if len(c) < 4*ways || x4-x4 != 0 { // the plain rule, which a large x cannot spoil
		var result T
		for _, coefficient := range slices.Backward(c) {
			result = T(result*x) + coefficient
		}
		return result
	}
	s0, s1, s2, s3 := sum[0], sum[1], sum[2], sum[3]
	for i := whole - ways; i >= 0; i -= ways {
		next := (*[ways]T)(c[i:])
		s0, s1, s2, s3 = T(s0*x4)+next[0], T(s1*x4)+next[1], T(s2*x4)+next[2], T(s3*x4)+next[3]
	}
	return T((T((T(s3*x)+s2)*x)+s1)*x) + s0
}
