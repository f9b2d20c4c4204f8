package schur

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Reorder moves the eigenvalues that are flagged to the top of T, in their order, and
// returns their number. A pair moves if either of its values is flagged. If two blocks
// are too close to be exchanged stably, ok is false, and f is a Schur form with only
// count values moved. It takes O(n) operations for each pair of values that pass.
func (f Form) Reorder(c *call.Call, first []bool) (count int, ok bool) {
	for k := 0; k < len(first) && c.Err() == nil; {
		size := f.sizeFrom(k)
		if first[k] || first[k+size-1] {
			if !f.moveUp(k, size, count) {
				return count, false
			}
			count += size
		}
		k += size
		c.Report("reorder", k, len(first))
	}
	return count, true
}

// moveUp moves the block of the given size from row k to row to, and reports whether it got there.
func (f *Form) moveUp(k, size, to int) bool {
	for k > to {
		above := f.sizeBefore(k)
		if k -= above; !f.exchange(k, above, size) {
			return false
		}
	}
	return true
}

// exchange swaps the block of order p at row k with that of order q below it, unless that
// would be unstable (Bai and Demmel, 1993). With A*X - X*B = C for the two blocks and the
// one that couples them, the columns of (-X; I) span the invariant subspace of B.
func (f *Form) exchange(k, p, q int) bool {
	n := p + q
	var room [16]float64
	local, inPlace := linalg.RowMajor(n, n, room[:], 4), f.T.Sub(k, k, n, n)
	for i := range n {
		copy(local.Row(i), inPlace.Row(i))
	}
	size := micro.MaxAbs(room[:])
	scale := scalar.UnitScale(size)
	micro.Scale(room[:], scale)

	var reflectors [2]reflector
	if n == 2 {
		reflectors[0], _ = newReflector(2, local.At(0, 1), local.At(1, 1)-local.At(0, 0), 0)
	} else {
		var columns [8]float64
		basis, x := linalg.RowMajor(n, q, columns[:], 2), solveSylvester(local, p, q)
		for j := range q {
			for i := range p {
				basis.Set(i, j, -x[i*q+j])
			}
			basis.Set(p+j, j, 1)
		}
		for j := range q { // column j ends in row p+j
			reflectors[j], _ = newReflector(p+1, columns[2*j+j], columns[2*(j+1)+j], columns[2*(j+2)+j])
			reflectors[j].onRows(&basis, j, j+1, q)
		}
	}
	for j := range q {
		reflectors[j].onRows(&local, j, 0, n)
		reflectors[j].onColumns(&local, j, n)
	}
	for i := q; i < n; i++ {
		if micro.MaxAbs(local.Row(i)[:q]) > 20*epsilon*size*scale {
			return false
		}
		clear(local.Row(i)[:q])
	}
	micro.Divide(room[:], scale)
	if p == 1 {
		local.Set(n-1, n-1, inPlace.At(0, 0))
	}
	if q == 1 {
		local.Set(0, 0, inPlace.At(n-1, n-1))
	}

	for i := range n {
		copy(inPlace.Row(i), local.Row(i))
	}
	for j := range q {
		reflectors[j].onRows(&f.T, k+j, k+n, f.T.Cols)
		reflectors[j].onColumns(&f.T, k+j, k)
		reflectors[j].onRows(&f.Zt, k+j, 0, f.Zt.Cols)
	}
	if q == 2 {
		f.standardize(k, roundingSplit)
	}
	if p == 2 {
		f.standardize(k+q, roundingSplit)
	}
	return true
}

// solveSylvester returns the p×q X of [Form.exchange] row by row, by elimination
// with complete pivoting. The largest element of t is near 1.
func solveSylvester(t matrix, p, q int) (x [4]float64) {
	const right = 4
	var system [4][right + 1]float64
	n := p * q
	for i := range p {
		for j := range q {
			row := &system[i*q+j]
			for l := range p {
				row[l*q+j] += t.At(i, l)
			}
			for l := range q {
				row[i*q+l] -= t.At(p+l, p+j)
			}
			row[right] = t.At(i, p+j)
		}
	}
	unknown, least := [4]int{0, 1, 2, 3}, 0x1p-400
	for k := range n {
		row, col, largest := k, k, 0.0
		for i := k; i < n; i++ {
			for j := k; j < n; j++ {
				if v := math.Abs(system[i][unknown[j]]); v > largest {
					row, col, largest = i, j, v
				}
			}
		}
		system[k], system[row] = system[row], system[k]
		unknown[k], unknown[col] = unknown[col], unknown[k]
		if least = max(least, epsilon*largest); largest < least {
			system[k][unknown[k]] = least
		}
		for i := k + 1; i < n; i++ {
			multiplier := system[i][unknown[k]] / system[k][unknown[k]]
			for j := range right + 1 {
				system[i][j] -= multiplier * system[k][j]
			}
		}
	}
	for k := n - 1; k >= 0; k-- {
		sum := system[k][right]
		for _, j := range unknown[k+1 : n] {
			sum -= system[k][j] * x[j]
		}
		x[unknown[k]] = sum / system[k][unknown[k]]
	}
	return x
}
