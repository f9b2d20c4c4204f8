package spectrum

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

func diagonal(values ...float64) *sparse {
	a := csr.Empty[float64](len(values), len(values))
	for i, v := range values {
		csr.AppendRow(&a, []int32{int32(i)}, []float64{v})
	}
	return &a
}

func TestInertiaShowsAMissedMode(t *testing.T) {
	c, err := call.Begin(policy.Seq, "test")
	require.NoError(t, err)
	m, err := NewPencil(c, diagonal(2, 6, 3, -1, 28, 9, 9), diagonal(2, 2, 1, 0, 4, 1, 1), epsilon, ordering.Auto)
	require.NoError(t, err)
	rows, err := m.equilibrate(0)
	require.NoError(t, err)
	for _, target := range []float64{0, 3.5} {
		s := &search{Matrix: m, rows: rows, floor: math.Inf(-1), problem: subspace.Problem{
			N: 7, Wanted: 5, Symmetric: true, Goal: subspace.NearTarget, Mass: m.mass, Tolerance: 1e-10, MaxIterations: 9,
		}}
		require.NoError(t, s.find(m.toBalanced(target)))
		for want := range 3 { // the last is double, and its other copy is not missed
			missed, err := s.countMissed()
			require.NoError(t, err)
			require.Equal(t, want, missed)
			s.found = slices.Delete(s.found, 0, 1)
		}
	}
}
