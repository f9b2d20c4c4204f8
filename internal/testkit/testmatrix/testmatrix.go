// Package testmatrix generates sparse matrices for tests and benchmarks, and finds the real ones.
package testmatrix

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Triplets is a sparse matrix, whose entries at one position add up.
type Triplets struct {
	Rows, Cols int
	I, J       []int
	V          []float64
}

// Add appends an entry.
func (t *Triplets) Add(i, j int, v float64) {
	t.I, t.J, t.V = append(t.I, i), append(t.J, j), append(t.V, v)
}

// FromRows returns the entries of a dense matrix that are not zero.
func FromRows(rows ...[]float64) *Triplets {
	t := &Triplets{Rows: len(rows)}
	for i, row := range rows {
		t.Cols = len(row)
		for j, v := range row {
			if v != 0 {
				t.Add(i, j, v)
			}
		}
	}
	return t
}

// Laplacian returns the finite-difference Laplacian on a grid with the given sides.
func Laplacian(sides ...int) *Triplets { return Convection(0, sides...) }

// Convection returns a Laplacian plus a wind along every axis, which makes it unsymmetric.
func Convection(wind float64, sides ...int) *Triplets {
	n := 1
	for _, side := range sides {
		n *= side
	}
	t := &Triplets{Rows: n, Cols: n}
	for i := range n {
		t.Add(i, i, float64(2*len(sides)))
		stride := 1
		for _, side := range sides {
			if i/stride%side > 0 {
				t.Add(i, i-stride, -1-wind)
				t.Add(i-stride, i, -1+wind)
			}
			stride *= side
		}
	}
	return t
}

// Random returns a matrix with perRow normal entries at random places in each row.
func Random(seed uint64, rows, cols, perRow int) *Triplets {
	rng := rand.New(rand.NewPCG(seed, 1))
	t := &Triplets{Rows: rows, Cols: cols}
	for i := range rows {
		for range min(perRow, cols) {
			t.Add(i, rng.IntN(cols), rng.NormFloat64())
		}
	}
	return t
}

// PowerLaw returns an n by n matrix whose row i has about n/(i+1) entries, so
// that the first row is full and half of all entries are in the first √n rows.
func PowerLaw(seed uint64, n int) *Triplets {
	rng := rand.New(rand.NewPCG(seed, 2))
	t := &Triplets{Rows: n, Cols: n}
	for i := range n {
		for j := rng.IntN(i + 1); j < n; j += i + 1 {
			t.Add(i, j, rng.NormFloat64())
		}
	}
	return t
}

// Dominant returns t plus a diagonal that outweighs the rest of each row and column.
func (t *Triplets) Dominant() *Triplets {
	sums := make([]float64, max(t.Rows, t.Cols))
	for k, v := range t.V {
		sums[t.I[k]] += math.Abs(v)
		sums[t.J[k]] += math.Abs(v)
	}
	out := t.clone()
	for i := range min(t.Rows, t.Cols) {
		out.Add(i, i, 1+sums[i])
	}
	return out
}

// Shifted returns t - shift·I.
func (t *Triplets) Shifted(shift float64) *Triplets {
	out := t.clone()
	for i := range min(t.Rows, t.Cols) {
		out.Add(i, i, -shift)
	}
	return out
}

// Symmetrized returns t + tᵀ.
func (t *Triplets) Symmetrized() *Triplets {
	return &Triplets{t.Rows, t.Cols, slices.Concat(t.I, t.J), slices.Concat(t.J, t.I), slices.Concat(t.V, t.V)}
}

// Transposed returns tᵀ.
func (t *Triplets) Transposed() *Triplets {
	return (&Triplets{t.Cols, t.Rows, t.J, t.I, t.V}).clone()
}

// Shuffled returns t with its rows and columns in random orders, which are the same if the seeds are.
func (t *Triplets) Shuffled(rowSeed, colSeed uint64) *Triplets {
	rows, cols := rand.New(rand.NewPCG(rowSeed, 3)).Perm(t.Rows), rand.New(rand.NewPCG(colSeed, 3)).Perm(t.Cols)
	out := t.clone()
	for k := range out.V {
		out.I[k], out.J[k] = rows[t.I[k]], cols[t.J[k]]
	}
	return out
}

func (t *Triplets) clone() *Triplets {
	return &Triplets{t.Rows, t.Cols, slices.Clone(t.I), slices.Clone(t.J), slices.Clone(t.V)}
}
