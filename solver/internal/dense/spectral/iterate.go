package spectral

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// gonum's QR iterations find values alone, and are faster than divide and conquer
// at finding vectors up to this order.
const largestIterated = 24

// iterateEigen is [band.eigenvectors], for a z that may be empty.
func (b band) iterateEigen(c *call.Call, z linalg.View[float64]) {
	n := len(b.d)
	if b.dropNegligible(); z.Empty() {
		require(c, gonum.Implementation{}.Dsterf(n, b.d, b.e))
		return
	}
	columns := linalg.New[float64](n, n)
	require(c, gonum.Implementation{}.Dsteqr(lapack.EVTridiag, n, b.d, b.e, columns.Data, n, make([]float64, 2*n)))
	linalg.Copy(c, z, columns.T())
}

// iterateSVD is [band.singularVectors], for a u and v that may be empty.
func (b band) iterateSVD(c *call.Call, u, v linalg.View[float64]) {
	n, columns := len(b.d), linalg.New[float64](u.Rows, u.Rows)
	b.dropNegligible()
	linalg.SetIdentity(c, columns)
	linalg.SetIdentity(c, v)
	require(c, gonum.Implementation{}.Dbdsqr(blas.Upper, n, u.Rows, u.Rows, 0, b.d, b.e,
		v.Data, max(v.RowStride, 1), columns.Data, columns.RowStride, nil, 1, make([]float64, 4*n)))
	linalg.Copy(c, u, columns.T())
}

// dropNegligible zeroes what is far below the rounding error of a band whose norm
// is near 1. The iterations go wrong when squares underflow.
func (b band) dropNegligible() {
	for _, diagonal := range [][]float64{b.d, b.e} {
		for i, v := range diagonal {
			if math.Abs(v) < 0x1p-200 {
				diagonal[i] = 0
			}
		}
	}
}
