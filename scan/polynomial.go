package scan

import (
	"math"
	"reflect"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Polynomial returns the sum of coefficients[i] * x^i, by Horner's rule. Integers wrap.
// Floats are evaluated in double precision, and regrouped through powers of x where that
// changes only the rounding. Where those grow a thousandfold, or overflow, underflow
// or a NaN matters, the rule is applied serially.
func Polynomial[T op.Number](p policy.Policy, coefficients []T, x T) (result T, err error) {
	if err := jobs.Reach(p, "scan.Polynomial", jobs.Slice("coefficients", coefficients)); err != nil {
		return result, err
	}
	if p.IsGPU() {
		return polynomialOnGPU(p, coefficients, x)
	}
	switch raw.KindOf[T]() {
	case reflect.Float32:
		*raw.Pointer[float32](&result), err = realSingle(p, raw.Slice[float32](coefficients), *raw.Pointer[float32](&x))
	case reflect.Complex64:
		*raw.Pointer[complex64](&result), err = complexSingle(p, raw.Slice[complex64](coefficients), *raw.Pointer[complex64](&x))
	default:
		return polynomial(p, len(coefficients), x, func(_ []T, lo, hi int) []T { return coefficients[lo:hi] })
	}
	return result, err
}

func polynomialOnGPU[T op.Number](p policy.Policy, coefficients []T, x T) (result T, err error) {
	var bytes []byte
	gpu, terms := backend.To(p, "scan.Polynomial"), backend.Named("coefficients", coefficients)
	if !kernel.IsSingle[T]() {
		bytes, err = gpu.Polynomial(terms, backend.Of([]T{x}))
		return backend.FromBytes[T](bytes), err
	}
	if raw.KindOf[T]() == reflect.Float32 {
		bytes, err = gpu.Polynomial(terms, backend.Of([]float64{float64(*raw.Pointer[float32](&x))}))
		*raw.Pointer[float32](&result) = float32(backend.FromBytes[float64](bytes))
	} else {
		bytes, err = gpu.Polynomial(terms, backend.Of([]complex128{complex128(*raw.Pointer[complex64](&x))}))
		*raw.Pointer[complex64](&result) = complex64(backend.FromBytes[complex128](bytes))
	}
	return result, err
}

// realSingle evaluates in double precision, because the rounding of a power of x would recur in every term.
func realSingle(p policy.Policy, coefficients []float32, x float32) (float32, error) {
	result, err := polynomial(p, len(coefficients), float64(x), func(buffer []float64, lo, hi int) []float64 {
		for i, c := range coefficients[lo:hi] {
			buffer[i] = float64(c)
		}
		return buffer
	})
	return float32(result), err
}

// complexSingle is realSingle for complex numbers.
func complexSingle(p policy.Policy, coefficients []complex64, x complex64) (complex64, error) {
	result, err := polynomial(p, len(coefficients), complex128(x), func(buffer []complex128, lo, hi int) []complex128 {
		for i, c := range coefficients[lo:hi] {
			buffer[i] = complex128(c)
		}
		return buffer
	})
	return complex64(result), err
}

// polynomial evaluates n coefficients. load returns those in [lo, hi), and may put them in buffer.
func polynomial[T op.Number](p policy.Policy, n int, x T, load func(buffer []T, lo, hi int) []T) (result T, err error) {
	job := jobs.Builtin[T]("scan.Polynomial", n)
	evaluate := func(tile int, rule func(c []T) T) T {
		lo := tile * job.TileSize
		buffer := policy.Borrow[T](p, min(job.TileSize, n-lo))
		defer buffer.Return()
		return rule(load(buffer.Data, lo, lo+len(buffer.Data)))
	}
	_, rounds := limitsOf[T]()
	regroup := !rounds || math.Pow(kernel.Magnitude(x), float64(n)) <= mostGrowth
	values := policy.Borrow[T](p, job.Tiles())
	defer values.Return()
	if regroup {
		if err := p.Run(job, func(t policy.Tile) { values.Data[t.Index] = evaluate(t.Index, func(c []T) T { return horner(c, x) }) }); err != nil {
			return 0, err
		}
	}
	scale := power(x, min(job.TileSize, n))
	if err := p.WithWorkers(1).Run(job, func(t policy.Tile) {
		tile := len(values.Data) - 1 - t.Index
		if after, trusted := (affine[T]{scale, values.Data[tile]}).jump(result); regroup && trusted {
			result = after
		} else if result == result {
			result = evaluate(tile, func(c []T) T { return plainHorner(c, x, result) })
		}
	}); err != nil {
		return 0, err
	}
	return result, nil
}

func power[T op.Number](x T, n int) T {
	var result T = 1
	for ; n > 0; x, n = x*x, n/2 {
		if n%2 == 1 {
			result *= x
		}
	}
	return result
}

// plainHorner goes on from the result of the higher coefficients.
func plainHorner[T op.Number](c []T, x, result T) T {
	for _, coefficient := range slices.Backward(c) {
		result = T(result*x) + coefficient
	}
	return result
}

// horner is plainHorner from 0, as four polynomials in x^4 side by side.
func horner[T op.Number](c []T, x T) T {
	var sum [ways]T
	whole := len(c) - len(c)%ways
	copy(sum[:], c[whole:])
	x4 := (x * x) * (x * x)
	if limits, rounds := limitsOf[T](); len(c) < 4*ways || rounds && kernel.Magnitude(x4) < limits.tiny {
		return plainHorner(c, x, 0)
	}
	s0, s1, s2, s3 := sum[0], sum[1], sum[2], sum[3]
	for i := whole - ways; i >= 0; i -= ways {
		next := (*[ways]T)(c[i:])
		s0, s1, s2, s3 = T(s0*x4)+next[0], T(s1*x4)+next[1], T(s2*x4)+next[2], T(s3*x4)+next[3]
	}
	return T((T((T(s3*x)+s2)*x)+s1)*x) + s0
}
