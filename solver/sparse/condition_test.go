package sparse_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

func TestConditionLimits(t *testing.T) {
	t.Run("float32", conditionLimits[float32])
	t.Run("float64", conditionLimits[float64])
}

func conditionLimits[T sparse.Float](t *testing.T) {
	ill := solver.ErrIllConditioned
	for _, c := range []struct {
		gap           float64 // in units of ε; the condition number is 4/gap over ε
		dense, sparse error
	}{{8, nil, nil}, {3, ill, nil}, {1, ill, ill}} {
		a, b := dense.New(2, 2, []T{1, 1, 1, T(1 + c.gap*eps[T]())}), []T{1, 0}
		require.ErrorIs(t, errOf(dense.Solve(par, a, b)), c.dense, "gap %v", c.gap)
		require.ErrorIs(t, errOf(sparse.Solve(par, must(sparse.FromDense(par, a)), b)), c.sparse, "gap %v", c.gap)
	}
}

// Rounding leaves a few matrices of rank two with a condition number under the limit.
func TestAnAcceptedSolutionHasADigit(t *testing.T) {
	t.Run("float32", acceptedSolutionHasADigit[float32])
	t.Run("float64", acceptedSolutionHasADigit[float64])
}

func acceptedSolutionHasADigit[T sparse.Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range serialSize(200, 20000) {
		left, right, a := dense.New[T](3, 2, nil), dense.New[T](2, 3, nil), dense.New[T](3, 3, nil)
		for k := range left.Data {
			left.Data[k], right.Data[k] = T(rng.NormFloat64()), T(rng.NormFloat64())
		}
		require.NoError(t, dense.Mul(policy.Seq, a, left, right))
		if x, err := sparse.Solve(policy.Seq, must(sparse.FromDense(policy.Seq, a)), []T{1, 0, 0}); err == nil {
			requireNear(t, firstColumnOfInverse(a), widen(x), 0.125)
		}
	}
}

// firstColumnOfInverse is exact but for its last rounding, for a matrix of order 3.
func firstColumnOfInverse[T sparse.Float](a dense.Matrix[T]) []float64 {
	at := func(i, j int) *big.Rat { return new(big.Rat).SetFloat64(float64(a.At(i, j%3))) }
	var cofactors [3]big.Rat
	var det, term big.Rat
	for j := range cofactors {
		c := &cofactors[j]
		c.Sub(c.Mul(at(1, j+1), at(2, j+2)), term.Mul(at(1, j+2), at(2, j+1)))
		det.Add(&det, term.Mul(at(0, j), c))
	}
	x := make([]float64, len(cofactors))
	for j := range x {
		x[j], _ = term.Quo(&cofactors[j], &det).Float64()
	}
	return x
}
