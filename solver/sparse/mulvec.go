package sparse

import (
	"sort"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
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
func MulVec[T Float](p policy.Policy, y []T, a *CSR[T], x []T) error {
	const fn = "sparse.MulVec"
	m := a.open()
	if err := check.First(checkProduct(fn, y, m, x, false), jobs.Reach(p, fn, jobs.Slice("y", y), jobs.Slice("x", x))); err != nil {
		return err
	}
	if p.IsGPU() {
		return mulVecOnGPU(p, fn, y, m, x)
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
		sum := float64(y[row])
		for ; t < len(carries) && carries[t].row == row; t++ {
			sum += float64(carries[t].sum)
		}
		y[row] = T(sum)
	}
	return nil
}

// A carry is a tile's part of the row that it leaves unfinished.
type carry[T Float] struct {
	row int
	sum T
}

func mulStretch[T Float](y []T, a *csr.Matrix[T], x []T, lo, hi int) carry[T] {
	from, to := placeAt(&a.Pattern, lo), placeAt(&a.Pattern, hi)
	k := mulRows(y[from.row:to.row], a.Ptr[from.row+1:to.row+1], from.entry, a.Idx, a.Val, x)
	var rest [1]T
	mulRows(rest[:], []int{to.entry}, k, a.Idx, a.Val, x)
	return carry[T]{to.row, rest[0]}
}

// mulRows sums the products from entry k up to each of ends into y, and returns
// the last end. Two sums halve the chain of dependent additions in a long row.
func mulRows[T Float](y []T, ends []int, first int, idx []int32, val, x []T) int {
	k := uint(first)
	for i, end := range ends[:len(y)] {
		if raw.SizeOf[T]() == 4 && uint(end)-k > 2*shortSum {
			y[i], k = T(wideDot(idx[k:end], val[k:end], x)), uint(end)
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
func wideDot[T Float](idx []int32, val, x []T) float64 {
	var even, odd float64
	for k := 1; k < len(idx); k += 2 {
		even += float64(val[k-1] * *raw.At(x, uint(idx[k-1])))
		odd += float64(val[k] * *raw.At(x, uint(idx[k])))
	}
	if last := len(idx) - 1; last%2 == 0 {
		even += float64(val[last] * x[idx[last]])
	}
	return even + odd
}

func checkProduct[T Float](fn string, y []T, a *csr.Matrix[T], x []T, transposed bool) error {
	if a == nil {
		return check.NotNil(fn, "a", true)
	}
	rows, cols := a.Rows, a.Cols
	if transposed {
		rows, cols = cols, rows
	}
	return check.First(csr.Length(fn, "y", y, rows), csr.Length(fn, "x", x, cols),
		check.Disjoint(fn, "y", y, "x", x), check.Disjoint(fn, "y", y, "the values of a", a.Val))
}

// maxPartialSums bounds the copies of y that MulVecTransposed keeps.
const maxPartialSums = 16

// MulVecTransposed sets y = Aᵀ·x without forming Aᵀ. Stretches of the merge path
// sum into float64 copies of y, so the work is parallel only as far as the entries
// outnumber the columns; for many products, [Transpose] once and use [MulVec].
func MulVecTransposed[T Float](p policy.Policy, y []T, a *CSR[T], x []T) error {
	const fn = "sparse.MulVecTransposed"
	m := a.open()
	c, err := call.Begin(p, fn, checkProduct(fn, y, m, x, true))
	if err != nil {
		return err
	}
	n, length := len(y), pathLength(&m.Pattern)
	parts := max(min(len(m.Idx)/max(2*n, workerEntries), maxPartialSums), 1)
	firstCopy := 0
	if raw.SizeOf[T]() == 8 { // y can hold the first part's sums itself
		firstCopy = 1
	}
	copies := policy.Borrow[float64](p, (parts-firstCopy)*n)
	defer copies.Return()
	sumsOf := func(part int) []float64 {
		if part < firstCopy {
			return raw.Slice[float64](y)
		}
		return copies.Data[(part-firstCopy)*n:][:n]
	}
	size := length/parts + 1
	err = p.Run(policy.Job{Name: fn, N: parts, TileSize: 1}, func(t policy.Tile) {
		sums, own := sumsOf(t.Index), c.Serial()
		clear(sums)
		for lo, end := t.Index*size, min((t.Index+1)*size, length); lo < end && own.Err() == nil; lo += tileEntries {
			scatterStretch(sums, m, x, lo, min(lo+tileEntries, end))
		}
	})
	if err != nil || parts == firstCopy {
		return err
	}
	return p.Run(entryJob(fn, n), func(t policy.Tile) {
		total := sumsOf(0)[t.Lo:t.Hi]
		for part := 1; part < parts; part++ {
			for j, sum := range sumsOf(part)[t.Lo:t.Hi] {
				total[j] += sum
			}
		}
		for j, sum := range total {
			y[t.Lo+j] = T(sum)
		}
	})
}

// scatterStretch adds to sums what the steps [lo, hi) of the merge path give to Aᵀ·x.
func scatterStretch[T Float](sums []float64, a *csr.Matrix[T], x []T, lo, hi int) {
	from, to := placeAt(&a.Pattern, lo), placeAt(&a.Pattern, hi)
	for i, k := from.row, from.entry; k < to.entry; i++ {
		for factor, end := float64(x[i]), min(a.Ptr[i+1], to.entry); k < end; k++ {
			sums[a.Idx[k]] += factor * float64(a.Val[k])
		}
	}
}
