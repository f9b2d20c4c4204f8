package frontal

import (
	"math"

	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// The rounding error of a plain sum grows with its length, and in a tall front
// it would hide a dependent column. These functions sum by halves instead, down
// to runs of at most so many terms for each accumulator of a kernel.
const (
	stripRun = 64
	dotRun   = 256
)

// shortRun is the length up to which a plain loop is faster than a call of a kernel.
const shortRun = 16

// dot is micro.Dot.
func dot[T csr.Number](x, y []T) (sum T) {
	if len(x) > shortRun {
		return micro.Dot(x, y)
	}
	for k, v := range y[:len(x)] {
		sum += x[k] * v
	}
	return sum
}

// addScaled is micro.AddScaled.
func addScaled[T csr.Number](y []T, alpha T, x []T) {
	if len(y) > shortRun {
		micro.AddScaled(y, alpha, x)
		return
	}
	for k, v := range x[:len(y)] {
		y[k] += alpha * v
	}
}

// pairwiseDot is micro.DotConj.
func pairwiseDot[T csr.Number](x, y []T) T {
	if len(x) <= shortRun && !scalar.IsComplex[T]() {
		return dot(x, y)
	}
	if len(x) <= dotRun {
		return micro.DotConj(x, y)
	}
	half := len(x) / 2
	return pairwiseDot(x[:half], y) + pairwiseDot(x[half:], y[half:])
}

// pairwiseNorm is micro.Norm.
func pairwiseNorm[T csr.Number](x []T) float64 {
	if len(x) <= shortRun {
		sum := 0.0
		for _, v := range x {
			re, im := scalar.Real(v), scalar.Imag(v)
			sum += re*re + im*im
		}
		if len(x) == 0 || sum > 0x1p-900 && sum < 0x1p900 {
			return math.Sqrt(sum)
		}
	}
	if len(x) <= dotRun {
		return scalar.Real(micro.Norm(x))
	}
	return math.Hypot(pairwiseNorm(x[:len(x)/2]), pairwiseNorm(x[len(x)/2:]))
}

// pairwiseDotRows sets dots to A·x, where A has a row for each of the panel's reflectors.
func pairwiseDotRows[T csr.Number](dots, a []T, aRow int, x []T) {
	if len(x) <= dotRun {
		clear(dots)
		micro.DotRows(dots, 1, a, aRow, x)
		return
	}
	var buffer [maxPanelCols]T
	half, second := len(x)/2, buffer[:len(dots)]
	pairwiseDotRows(dots, a, aRow, x[:half])
	pairwiseDotRows(second, a[half:], aRow, x[half:])
	micro.AddScaled(dots, 1, second)
}

// A panelProduct holds a strip of Cᵀ·Y, with rows that are maxPanelCols apart.
type panelProduct[T csr.Number] [strip * maxPanelCols]T

// set sets the product to Cᵀ·Y over depth terms, in runs of at most run. Y is packed in tiles of the given size.
func (s *panelProduct[T]) set(rows, count, depth, run int, ct []T, height int, y []T, tileSize int) {
	tile := micro.TileCols[T]()
	if depth <= run {
		micro.Strip(rows, count, depth, 1, ct, height, 1, y, tile, tileSize, 0, s[:], maxPanelCols)
		return
	}
	var second panelProduct[T]
	half := depth / 2
	s.set(rows, count, half, run, ct, height, y, tileSize)
	second.set(rows, count, depth-half, run, ct[half:], height, y[half*tile:], tileSize)
	micro.AddScaled(s[:rows*maxPanelCols], 1, second[:])
}
