package sparse

import (
	"sort"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A place is a point on the merge path of a matrix (Merrill and Garland 2016),
// which takes one step for each entry and one for each end of a row. Equal
// stretches of the path are equal work, however the entries fall into rows.
type place struct{ row, entry int }

func placeAt(a *csr.Pattern, steps int) place {
	row := sort.Search(a.Rows, func(i int) bool { return a.Ptr[i+1]+i >= steps })
	return place{row, steps - row}
}

func pathLength(a *csr.Pattern) int { return a.Rows + len(a.Idx) }

// MulVec sets y = A·x. The work is split by merge path, so that one huge row is
// shared among the workers too. y must not overlap x.
func MulVec[T Number](p policy.Policy, y []T, a *CSR[T], x []T) error {
	const fn = "sparse.MulVec"
	m := a.open()
	if p.IsGPU() {
		return mulVecOnGPU(p, fn, y, m, x, false)
	}
	if err := checkProduct(p, fn, y, m, x, false); err != nil {
		return err
	}
	job := entryJob(fn, pathLength(&m.Pattern))
	loan := policy.Borrow[carry[T]](p, job.Tiles())
	defer loan.Return()
	carries := loan.Data
	var err error
	if jobs.Alone(p, job) {
		err = jobs.Serially(p, job, func(lo, hi int) { carries[lo/tileEntries] = mulStretch(y, m, x, lo, hi) })
	} else {
		err = p.Run(job, func(t policy.Tile) { carries[t.Index] = mulStretch(y, m, x, t.Lo, t.Hi) })
	}
	if err != nil {
		return err
	}
	for t := 0; t < len(carries) && carries[t].row < m.Rows; {
		row := carries[t].row
		sum := scalar.Complex128(y[row])
		for ; t < len(carries) && carries[t].row == row; t++ {
			sum += scalar.Complex128(carries[t].sum)
		}
		y[row] = scalar.FromComplex[T](sum)
	}
	return nil
}

// A carry is a tile's part of the row that it leaves unfinished.
type carry[T Number] struct {
	row int
	sum T
}

func mulStretch[T Number](y []T, a *csr.Matrix[T], x []T, lo, hi int) carry[T] {
	from, to := placeAt(&a.Pattern, lo), placeAt(&a.Pattern, hi)
	k := mulRows(y[from.row:to.row], a.Ptr[from.row+1:to.row+1], from.entry, a.Idx, a.Val, x)
	var rest [1]T
	mulRows(rest[:], []int{to.entry}, k, a.Idx, a.Val, x)
	return carry[T]{to.row, rest[0]}
}

// mulRows sums the products from entry k up to each of ends into y, and returns
// the last end. Two sums halve the chain of dependent additions in a long row.
func mulRows[T Number](y []T, ends []int, first int, idx []int32, val, x []T) int {
	k := uint(first)
	for i, end := range ends[:len(y)] {
		if !scalar.IsDouble[T]() && uint(end)-k > 2*shortSum {
			y[i], k = wideDot(idx[k:end], val[k:end], x), uint(end)
			continue
		}
		var even, odd T
		for ; k+1 < uint(end); k += 2 {
			even += *raw.At(val, k) * *raw.At(x, uint(*raw.At(idx, k)))
			odd += *raw.At(val, k+1) * *raw.At(x, uint(*raw.At(idx, k+1)))
		}
		if k < uint(end) {
			even += *raw.At(val, k) * *raw.At(x, uint(*raw.At(idx, k)))
			k++
		}
		y[i] = even + odd
	}
	return int(k)
}

// wideDot is the sum of mulRows for one row, in float64.
func wideDot[T Number](idx []int32, val, x []T) T {
	var even, odd complex128
	for k := 1; k < len(idx); k += 2 {
		u, v := val[k-1]**raw.At(x, uint(idx[k-1])), val[k]**raw.At(x, uint(idx[k]))
		even += complex(scalar.Real(u), scalar.Imag(u))
		odd += complex(scalar.Real(v), scalar.Imag(v))
	}
	if last := len(idx) - 1; last%2 == 0 {
		even += scalar.Complex128(val[last] * x[idx[last]])
	}
	return scalar.FromParts[T](real(even+odd), imag(even+odd))
}

func checkProduct[T Number](p policy.Policy, fn string, y []T, a *csr.Matrix[T], x []T, transposed bool) error {
	if a == nil {
		return check.NotNil(fn, "a", true)
	}
	rows, cols := a.Rows, a.Cols
	if transposed {
		rows, cols = cols, rows
	}
	return call.Refusal(p, csr.Readable(fn, "a", a), csr.Length(fn, "y", y, rows), csr.Length(fn, "x", x, cols),
		check.Disjoint(fn, "y", y, "x", x), check.Disjoint(fn, "y", y, "the values of a", a.Val))
}
