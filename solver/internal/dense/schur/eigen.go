package schur

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// An Eigensystem is the eigenvalues of a matrix, and as rows the vectors that were asked
// for. Each vector has length 1, and its largest element is real and positive.
type Eigensystem struct {
	Values      []complex128 // infinite where they overflow
	Left, Right matrix
}

// Eigen solves the eigenproblem of a, which it only reads, with balancing.
func Eigen(c *call.Call, a matrix, left, right bool) (e Eigensystem) {
	if a.Rows > 0 {
		c.Team(a.Rows, a.Rows, 4*a.Rows, func(c *call.Call) { e = eigen(c, a, left, right) })
	}
	return e
}

func eigen(c *call.Call, a matrix, left, right bool) (e Eigensystem) {
	blocks, want := irreducibleBlocks(c, a), wantValues
	if left || right {
		want = wantVectors
	}
	for i := range blocks {
		b := &blocks[i]
		if b.decompose(c, a, true, want); c.Err() != nil {
			return e
		}
		for _, v := range b.Values() {
			im := ldexp(imag(v), b.level)
			if im == 0 && imag(v) != 0 { // a pair stays one
				im = math.Copysign(math.SmallestNonzeroFloat64, imag(v))
			}
			e.Values = append(e.Values, complex(ldexp(real(v), b.level), im))
		}
	}
	if want == wantValues || c.Err() != nil {
		return e
	}
	f := assemble(c, a, blocks, alignUnits(c, a, blocks))
	index, units := coordinates(blocks)
	rescaled := slices.Max(units)-slices.Min(units) > alike
	if right {
		e.Right = f.RightVectors(c, e.Values)
		if restoreUnits(c, e.Right, e.Values, index, units); rescaled {
			refine(c, a, e.Right, e.Values, false)
		}
	}
	if left {
		for i := range units {
			units[i] = -units[i]
		}
		e.Left = f.LeftVectors(c, e.Values)
		if restoreUnits(c, e.Left, e.Values, index, units); rescaled {
			refine(c, linalg.Clone(c, a.T()), e.Left, e.Values, true)
		}
	}
	return e
}

// alignUnits returns the level of the largest block. It shifts the units of each
// block, all by the same, so that no element above it is far over that level.
func alignUnits(c *call.Call, a matrix, blocks []block) (level int) {
	level = noLevel
	for _, b := range blocks {
		level = max(level, b.level)
	}
	if level == noLevel { // every eigenvalue is zero
		level = exponent(maxAbs(a))
	}
	var index, units []int
	for _, b := range blocks {
		shift := -(slices.Min(b.units) + slices.Max(b.units)) / 2
		for i := 0; i < len(index) && c.Spend(len(b.index)) == nil; i++ {
			shift = min(shift, level+largestCoupling+units[i]-highest(a.Row(index[i]), b.index, b.units))
		}
		for j := range b.units {
			b.units[j] += shift
		}
		index, units = append(index, b.index...), append(units, b.units...)
	}
	return level
}

// restoreUnits moves element j of each vector to index[j], multiplies it by 2^units[j], and normalizes.
func restoreUnits(c *call.Call, vt matrix, values []complex128, index, units []int) {
	position, ownUnits := make([]int, len(index)), make([]int, len(index))
	for j, i := range index {
		position[i], ownUnits[i] = j, units[j]
	}
	linalg.EachBand(c, vt, func(lo, hi int) {
		old := make([]float64, vt.Cols)
		for k := lo; k < hi; k++ {
			if imag(values[k]) < 0 {
				continue
			}
			x := vectorAt(vt, values, k)
			parts, level := [][]float64{x.re, x.im}, noLevel
			if x.im == nil {
				parts = parts[:1]
			}
			for _, part := range parts {
				level = max(level, highest(part, position, ownUnits))
			}
			for _, part := range parts {
				copy(old, part)
				gather(part, old, position, ownUnits, -level)
			}
			x.normalize()
		}
	})
}
