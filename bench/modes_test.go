package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// BenchmarkModes solves the problems of peers/arpack.py.
func BenchmarkModes(b *testing.B) {
	const side = 300
	p, o := policy.Par, sparse.EigenOptions{}
	matrix := func(a *sparse.CSR[float64], err error) *sparse.CSR[float64] {
		require.NoError(b, err)
		return a
	}
	assembled := func(t *testmatrix.Triplets) *sparse.CSR[float64] {
		return matrix(sparse.FromTriplets(p, t.Rows, t.Cols, t.I, t.J, t.V))
	}
	// Bilinear elements on a square, from linear ones on a line.
	springs := assembled(testmatrix.Laplacian(side))
	masses := matrix(sparse.Add(p, 1, matrix(sparse.Identity[float64](side)), -1.0/6, springs))
	stiffness := matrix(sparse.Add(p, 1, matrix(sparse.Kronecker(p, springs, masses)), 1, matrix(sparse.Kronecker(p, masses, springs))))
	mass := matrix(sparse.Kronecker(p, masses, masses))
	repeatedly(b, "modes", func() ([]float64, error) {
		values, _, err := sparse.GeneralizedEigenNear(p, stiffness, mass, 0, 20, o)
		return values, err
	})
	grid := assembled(testmatrix.Laplacian(side, side))
	repeatedly(b, "symmetric", func() ([]float64, error) {
		values, _, err := sparse.SymmetricEigenNear(p, grid, 0, 20, o)
		return values, err
	})
	// No scaling makes the flow round a vortex symmetric, as one does a steady wind.
	vortex := testmatrix.Laplacian(side, side)
	for k, i := range vortex.I {
		j := vortex.J[k]
		vortex.V[k] += 0.05 / side * float64((j%side-i%side)*(i/side-side/2)-(j/side-i/side)*(i%side-side/2))
	}
	for _, flow := range []struct {
		name string
		a    *sparse.CSR[float64]
	}{{"wind", assembled(testmatrix.Convection(0.01, side, side))}, {"vortex", assembled(vortex)}} {
		repeatedly(b, flow.name, func() ([]complex128, error) {
			values, _, err := sparse.EigenNear(p, flow.a, 0, 10, o)
			return values, err
		})
	}
	small := assembled(testmatrix.Laplacian(side/3, side/3))
	repeatedly(b, "largest", func() ([]float64, error) {
		values, _, err := sparse.SymmetricEigenExtreme(p, small, side*side/9, sparse.LargestReal, 10, o)
		return values, err
	})
}
