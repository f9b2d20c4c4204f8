package sparse

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// MulDense sets Y = A·X, which is [MulVec] for a vector in each column of x, in
// one pass over A. The memory that y spans must not overlap that of x.
func MulDense[T Number](p policy.Policy, y dense.Matrix[T], a *CSR[T], x dense.Matrix[T]) error {
	const fn = "sparse.MulDense"
	if err := check.NotNil(fn, "a", a == nil); err != nil {
		return err
	}
	m, width := a.open(), x.Cols
	in, errX := checkDense(fn, "x", x, m.Cols, width)
	out, errY := checkDense(fn, "y", y, m.Rows, width)
	err := call.Refusal(p, csr.Readable(fn, "a", m), errX, errY, check.Disjoint(fn, "y", out, "x", in), check.Disjoint(fn, "y", out, "the values of a", m.Val))
	if p.IsGPU() {
		y.Data, x.Data = out, in
		return mulDenseOnGPU(p, fn, y, m, x, err)
	}
	c, err := call.Begin(p, fn, err)
	if err != nil || len(out) == 0 {
		return err
	}
	const minTile = 1 << 10 // which keeps the carries small beside y
	job := policy.Job{Name: fn, N: pathLength(&m.Pattern), TileSize: max(tileEntries/width, minTile), MinPerWorker: workerEntries / width}
	carries := policy.Borrow[T](p, job.Tiles()*width)
	defer carries.Return()
	err = p.Run(job, func(t policy.Tile) {
		from, to, own := placeAt(&m.Pattern, t.Lo), placeAt(&m.Pattern, t.Hi), c.Serial()
		for i := from.row; i <= to.row; i++ {
			sum, lo, hi := carries.Data[t.Index*width:][:width], max(m.Ptr[i], from.entry), to.entry
			if i < to.row {
				sum, hi = y.Row(i), m.Ptr[i+1]
			}
			if hi-lo > shortSum {
				combineManyRows(&own, sum, m, lo, hi, x)
			} else if own.Spend((hi-lo+1)*width) == nil {
				combineRows(sum, m, lo, hi, x)
			}
		}
	})
	if err != nil {
		return err
	}
	return addCarries(c, y, &m.Pattern, job, carries.Data)
}

// addCarries adds to y the part of a row that each of the job's tiles left unfinished.
func addCarries[T Number](c *call.Call, y dense.Matrix[T], a *csr.Pattern, job policy.Job, carries []T) error {
	total := call.Borrow[complex128](c, y.Cols)
	defer total.Return()
	rowAfter := func(tile int) int { return placeAt(a, (tile+1)*job.TileSize).row }
	for t, last := 0, job.Tiles()-1; t < last; {
		row := rowAfter(t)
		clear(total.Data)
		for addWide(total.Data, y.Row(row)); t < last && rowAfter(t) == row; t++ {
			if err := c.Spend(y.Cols); err != nil {
				return err
			}
			addWide(total.Data, carries[t*y.Cols:])
		}
		narrow(y.Row(row), total.Data)
	}
	return nil
}

// combineManyRows is combineRows for more than shortSum entries. It stops early if c is cancelled.
func combineManyRows[T Number](c *call.Call, sum []T, a *csr.Matrix[T], lo, hi int, x dense.Matrix[T]) {
	total := call.Borrow[complex128](c, len(sum))
	defer total.Return()
	for clear(total.Data); lo < hi && c.Spend(shortSum*len(sum)) == nil; lo += shortSum {
		combineRows(sum, a, lo, min(lo+shortSum, hi), x)
		addWide(total.Data, sum)
	}
	narrow(sum, total.Data)
}

func addWide[T Number](total []complex128, v []T) {
	for j, x := range v[:len(total)] {
		total[j] += complex(scalar.Real(x), scalar.Imag(x))
	}
}

func narrow[T Number](dst []T, total []complex128) {
	for j, x := range total {
		dst[j] = scalar.FromParts[T](real(x), imag(x))
	}
}

// combineRows sets sum to the rows of x, weighted by the entries [lo, hi) of a.
func combineRows[T Number](sum []T, a *csr.Matrix[T], lo, hi int, x dense.Matrix[T]) {
	const vectorWidth = 12 // from here on a kernel call pays
	clear(sum)
	for k := lo; k < hi; k++ {
		weight, row := a.Val[k], x.Data[int(a.Idx[k])*x.Stride:][:len(sum)]
		if len(sum) >= vectorWidth {
			micro.AddScaled(sum, weight, row)
			continue
		}
		for j, v := range row {
			sum[j] += weight * v
		}
	}
}
