package subspace

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An inspector judges the pairs of an operator from its products alone.
type inspector struct {
	Problem
	call     *call.Call
	share    float64 // of its own size, by which an eigenvalue may be wrong
	zero     float64 // the error that any eigenvalue may have: a tiny share of the smallest row
	mirrored bool    // whether the operator seems symmetric
}

// Extreme solves a problem whose goal is an end of the spectrum, and checks the pairs. It returns
// notSymmetric if the problem claims a symmetry that the products do not have.
func Extreme(c *call.Call, problem Problem, notSymmetric error) ([]Pair, error) {
	if err := c.Afford(int64(min(8*float64(problem.N)*(float64(problem.Wanted)+8), 0x1p62))); err != nil {
		return nil, err
	}
	in := inspector{Problem: problem, call: c, share: max(1e-5, 100*problem.Tolerance)}
	if err := in.probe(); err != nil {
		return nil, err
	}
	if problem.Symmetric && !in.mirrored {
		return nil, notSymmetric
	}
	result, err := Find(c, problem)
	if err != nil {
		return nil, err
	}
	for _, pair := range result.Pairs {
		residual, err := in.residual(pair)
		if err == nil {
			err = in.require(pair.Value, max(residual, result.noise/16))
		}
		if err != nil {
			return nil, err
		}
	}
	if !problem.Symmetric {
		err = in.confirm(result)
	}
	return result.Pairs, err
}

// probe measures the rows, and the symmetry, by products with random vectors.
func (in *inspector) probe() error {
	const pairs = 2
	vector := func() []float64 { return make([]float64, in.N) }
	sizes, x, y := vector(), [2][]float64{vector(), vector()}, [2][]float64{vector(), vector()}
	in.mirrored = true
	for pair := range pairs {
		for i := range x {
			csr.FillRandom(x[i], uint64(1+2*pair+i))
			if err := in.Apply(*in.call, y[i], x[i]); err != nil {
				return err
			}
			micro.RaiseTo(sizes, 1, y[i])
		}
		skew := math.Abs(micro.PairwiseDot(x[0], y[1]) - micro.PairwiseDot(x[1], y[0]))
		in.mirrored = in.mirrored && !(skew > in.share*(micro.Norm(y[0])+micro.Norm(y[1])))
	}
	least := math.Inf(1)
	for _, size := range sizes {
		if size > 0 {
			least = min(least, size)
		}
	}
	if !math.IsInf(least, 1) {
		in.zero = max(1e-8, 100*in.Precision) * least
	}
	return in.call.Err()
}

// residual returns the norm of A·x - λ·x.
func (in *inspector) residual(x Pair) (norm float64, err error) {
	r := make([]float64, in.N)
	part := func(own, other []float64, weight float64) {
		if own == nil || err != nil {
			return
		}
		err = in.Apply(*in.call, r, own)
		if micro.AddScaled(r, -real(x.Value), own); other != nil {
			micro.AddScaled(r, weight, other)
		}
		norm = math.Hypot(norm, micro.Norm(r))
	}
	part(x.Real, x.Imag, imag(x.Value))
	part(x.Imag, x.Real, -imag(x.Value))
	return norm, err
}

func (in *inspector) require(value complex128, uncertainty float64) error {
	if uncertainty <= max(in.share*cmplx.Abs(value), in.zero) {
		return in.call.Err()
	}
	return fmt.Errorf("%s: %w: the eigenvalue %.3g is uncertain by %.1e; a factorization may resolve it",
		in.call.Name(), solver.ErrIllConditioned, value, uncertainty)
}

// confirm searches again from other random vectors. Without symmetry a small residual does
// not prove an eigenvalue, but one that rounding decides does not come out the same twice.
func (in *inspector) confirm(first Result) error {
	again := in.Problem
	again.Seed, again.Width = again.Seed+1, first.Width
	second, err := Find(in.call, again)
	if err != nil {
		return err
	}
	last := again.Goal.merit(first.Pairs[in.Wanted-1].Value)
	for _, pair := range first.Pairs {
		apart := make([]float64, in.Wanted)
		for i, other := range second.Pairs {
			apart[i] = cmplx.Abs(pair.Value - other.Value)
		}
		uncertainty := slices.Min(apart)
		// Of eigenvalues that tie for the last place, the searches may take different ones.
		if merit := again.Goal.merit(pair.Value); in.require(pair.Value, merit-last) == nil {
			uncertainty = min(uncertainty, math.Abs(merit-again.Goal.merit(second.Pairs[in.Wanted-1].Value)))
		}
		if err := in.require(pair.Value, uncertainty); err != nil {
			return err
		}
	}
	return nil
}
