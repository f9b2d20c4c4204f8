package scan

import (
	"slices"

	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Polynomial returns the sum of coefficients[i] * x^i, by Horner's rule within
// and between tiles. Integers wrap. Floats are regrouped through powers of x;
// if that gives no finite result, the rule is applied again, serially.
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
	if isFinite(result) {
		return result, nil
	}
	result = 0
	if err := p.WithWorkers(1).Run(job, func(t policy.Tile) {
		result = plainHorner(coefficients[job.N-t.Hi:job.N-t.Lo], x, result)
	}); err != nil {
		return 0, err
	}
	return result, nil
}

// plainHorner goes on from the result of the higher coefficients.
func plainHorner[T op.Number](c []T, x, result T) T {
	for _, coefficient := range slices.Backward(c) {
		result = T(result*x) + coefficient
	}
	return result
}

// horner evaluates four polynomials in x^4 side by side.
func horner[T op.Number](c []T, x T) T {
	var sum [ways]T
	whole := len(c) - len(c)%ways
	copy(sum[:], c[whole:])
	x4 := (x * x) * (x * x)
	if len(c) < 4*ways || !isFinite(x4) { // a large x cannot spoil the plain rule
		return plainHorner(c, x, 0)
	}
	s0, s1, s2, s3 := sum[0], sum[1], sum[2], sum[3]
	for i := whole - ways; i >= 0; i -= ways {
		next := (*[ways]T)(c[i:])
		s0, s1, s2, s3 = T(s0*x4)+next[0], T(s1*x4)+next[1], T(s2*x4)+next[2], T(s3*x4)+next[3]
	}
	return T((T((T(s3*x)+s2)*x)+s1)*x) + s0
}
