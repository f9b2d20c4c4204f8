package gputest

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// A card computes in float64, and rounds what it stores.
type card struct {
	session
	size    int
	err     error
	scratch []uintptr
	kept    []uintptr // which no scope takes back
}

func (s session) Dense(e backend.Elem, work func(backend.Card)) error {
	c := &card{session: s, size: e.Size, err: s.ctx.Err()}
	c.Scope(func() {
		work(c)
		c.scratch = append(c.scratch, c.kept...)
	})
	return c.err
}

func (c *card) Err() error { return c.err }

func (c *card) Zeros(rows, cols int) backend.Matrix {
	address, err := c.allocate(1<<(60-rangeBits)+lastScratch.Add(1), rows*cols*c.size)
	c.err, c.scratch = cmp.Or(c.err, err), append(c.scratch, address)
	return backend.Matrix{Address: address, Size: c.size, Rows: rows, Cols: cols, RowStride: 1, ColStride: max(rows, 1)}
}

// New fills the matrix with NaN, which shows if it is read too early.
func (c *card) New(rows, cols int) backend.Matrix {
	m := c.Zeros(rows, cols)
	c.each(m, backend.Full, func(int, int, float64) float64 { return math.NaN() })
	return m
}

func (c *card) Scope(f func()) {
	first := len(c.scratch)
	f()
	for _, address := range c.scratch[first:] {
		c.gpu.ranges.Delete(uint64(address) >> rangeBits)
	}
	c.scratch = c.scratch[:first]
}

type kept struct {
	gpu        *GPU
	bytes      []byte
	rows, cols int
}

func (k *kept) Read(dst backend.Array) error {
	k.gpu.Downloaded.Add(int64(copy(dst.Bytes, k.bytes[:len(dst.Bytes)])))
	return nil
}

func (k *kept) Free() { k.bytes = nil }

func (c *card) Keep(rows, cols int) (backend.Matrix, backend.Kept) {
	m, k := c.New(rows, cols), &kept{gpu: c.gpu, rows: rows, cols: cols}
	if c.scratch, c.kept = c.scratch[:len(c.scratch)-1], append(c.kept, m.Address); c.err == nil {
		k.bytes = c.gpu.at(m.Address)
	}
	return m, k
}

func (c *card) Open(factors backend.Kept) backend.Matrix {
	k := factors.(*kept)
	m := c.Zeros(k.rows, k.cols)
	if c.err == nil {
		copy(c.gpu.at(m.Address), k.bytes)
	}
	return m
}

func (c *card) Use(a backend.Array) uintptr {
	bytes, onHost, err := c.find(a)
	if c.err = cmp.Or(c.err, err); !onHost {
		return a.Address
	}
	m := c.Zeros(a.Len, 1)
	if c.err == nil {
		c.gpu.Uploaded.Add(int64(copy(c.gpu.at(m.Address), bytes)))
	}
	return m.Address
}

func (c *card) Read(dst backend.Array, src uintptr) {
	if c.err == nil {
		c.gpu.Downloaded.Add(int64(copy(dst.Bytes, c.gpu.at(src)[:len(dst.Bytes)])))
	}
}

func inBand(band backend.Band, i, j int) bool {
	least, greatest := band.Diagonals()
	return least <= j-i && j-i <= greatest
}

// each replaces the elements in a band of m, unless the call has failed.
func (c *card) each(m backend.Matrix, band backend.Band, f func(i, j int, x float64) float64) {
	if c.err != nil || m.Empty() {
		return
	}
	memory := floats{c.gpu.at(m.Address), m.Size}
	for i := range m.Rows {
		for j := range m.Cols {
			if at := i*m.RowStride + j*m.ColStride; inBand(band, i, j) {
				memory.set(at, f(i, j, memory.at(at)))
			}
		}
	}
}

// load returns a band of m, with zeros around it.
func (c *card) load(m backend.Matrix, band backend.Band) linalg.View[float64] {
	v := linalg.New[float64](m.Rows, m.Cols)
	if c.err == nil && !m.Empty() {
		memory := floats{c.gpu.at(m.Address), m.Size}
		for k := range v.Data {
			if i, j := k/m.Cols, k%m.Cols; inBand(band, i, j) {
				v.Data[k] = memory.at(i*m.RowStride + j*m.ColStride)
			}
		}
	}
	return v
}

func (c *card) store(m backend.Matrix, band backend.Band, v linalg.View[float64]) {
	c.each(m, band, func(i, j int, _ float64) float64 { return v.At(i, j) })
}

func scale(scales []float64, i int) float64 {
	if scales == nil {
		return 1
	}
	return scales[i]
}

func (c *card) Copy(dst, src backend.Matrix, how backend.Copying) {
	v := c.load(src, backend.Full)
	move := func(from, to, j int, old float64) float64 {
		x := v.At(from, j) * scale(how.ColScales, j) * scale(how.RowScales, to)
		if how.Add {
			x += old
		}
		return x
	}
	for i, to := range how.To {
		c.each(dst.Sub(to, 0, 1, dst.Cols), backend.Full, func(_, j int, old float64) float64 { return move(i, i, j, old) })
	}
	if how.To == nil {
		c.each(dst, how.Band, func(i, j int, old float64) float64 {
			if how.From != nil {
				return move(how.From[i], i, j, old)
			}
			return move(i, i, j, old)
		})
	}
}

func (c *card) Measure(a backend.Matrix, how backend.Measuring) []float64 {
	v, times, sizes := c.load(a, how.Band), c.load(how.Times, how.Band), make([]float64, a.Rows)
	for k, x := range v.Data {
		i, j := k/a.Cols, k%a.Cols
		if !inBand(how.Band, i, j) {
			continue
		}
		term := math.Abs(x * scale(how.ColScales, j) * scale(how.RowScales, i))
		if !times.Empty() {
			term *= math.Abs(times.At(i, j))
		}
		sizes[i] = [...]float64{backend.Largest: max(sizes[i], term), backend.Sum: sizes[i] + term, backend.SumOfSquares: sizes[i] + term*term}[how.Norm]
	}
	return sizes
}

func (c *card) IsSymmetric(a backend.Matrix, within backend.Tolerance) bool {
	v, zero, mirror := c.load(a, backend.Full), true, true
	for i := range a.Rows {
		for j := range i {
			size := math.Abs(v.At(j, i))
			if within.Scales != nil {
				size = max(size, min(within.Diagonal[i], within.Diagonal[j]), min(within.Scales[i]*within.Scales[j], within.Largest[i], within.Largest[j]))
			}
			zero, mirror = zero && v.At(i, j) == 0, mirror && math.Abs(v.At(i, j)-v.At(j, i)) <= within.Relative*size
		}
	}
	return zero || mirror
}

func serial() *call.Call {
	c, _ := call.Begin(policy.Seq, "test") // with no context, nothing can fail
	return c
}

func (c *card) mul(band backend.Band, z backend.Matrix, alpha float64, x, y backend.Matrix, beta float64) {
	product := c.load(z, band)
	linalg.Mul(serial(), product, alpha, c.load(x, backend.Full), c.load(y, backend.Full), beta)
	c.store(z, band, product)
}

func (c *card) Mul(z backend.Matrix, alpha float64, x, y backend.Matrix, beta float64) {
	c.mul(backend.Full, z, alpha, x, y, beta)
}

func (c *card) SubtractPrecisely(z, x, y backend.Matrix) {
	rest := c.load(z, backend.Full)
	linalg.SubtractPrecisely(serial(), rest, linalg.View[float64]{}, c.load(x, backend.Full), c.load(y, backend.Full))
	c.store(z, backend.Full, rest)
}

func (c *card) RankK(z backend.Matrix, alpha float64, a backend.Matrix, beta float64) {
	c.mul(backend.Upper, z, alpha, a, a.T(), beta)
}

func general(v linalg.View[float64]) blas64.General {
	return blas64.General{Rows: v.Rows, Cols: v.Cols, Data: v.Data, Stride: v.RowStride}
}

func (c *card) Solve(t backend.Matrix, band backend.Band, b backend.Matrix) {
	triangle, x := blas64.Triangular{N: t.Rows, Stride: max(t.Rows, 1), Data: c.load(t, band).Data, Uplo: blas.Lower, Diag: blas.NonUnit}, c.load(b, backend.Full)
	if band > backend.Full {
		triangle.Uplo = blas.Upper
	}
	if band.IsStrict() {
		triangle.Diag = blas.Unit
	}
	blas64.Trsm(blas.Left, blas.NoTrans, 1, triangle, general(x))
	c.store(b, backend.Full, x)
}

func (c *card) Cholesky(a backend.Matrix) int {
	u := c.load(a.T(), backend.Upper)
	failed := factor.Cholesky(serial(), u)
	c.store(a.T(), backend.Upper, u)
	return failed
}

func (c *card) LU(a backend.Matrix) []int {
	v, pivots := c.load(a, backend.Full), make([]int, a.Rows)
	gonum.Implementation{}.Dgetf2(v.Rows, v.Cols, v.Data, v.RowStride, pivots)
	c.store(a, backend.Full, v)
	return pivots
}

func (c *card) BunchKaufman(a backend.Matrix) ([]int, []float64) {
	f := factor.LDL[float64]{A: c.load(a.T(), backend.Upper).T(), Coupling: make([]float64, a.Rows), Pivots: make([]int, a.Rows)}
	f.Factor(serial())
	c.store(a, backend.Lower, f.A)
	return f.Pivots, f.Coupling
}

func (c *card) QR(a, tau backend.Matrix) {
	v, scales := c.load(a, backend.Full), make([]float64, tau.Rows)
	factor.QR(serial(), v, scales)
	c.store(a, backend.Full, v)
	c.store(tau, backend.Full, linalg.Column(scales))
}

func (c *card) MulQ(qr, tau, b backend.Matrix, transposed bool) {
	x := c.load(b, backend.Full)
	factor.ApplyQ(serial(), c.load(qr, backend.Full), c.load(tau, backend.Full).Data, transposed, x)
	c.store(b, backend.Full, x)
}

func (c *card) storeGonum(m backend.Matrix, from mat.Matrix) {
	c.each(m, backend.Full, func(i, j int, _ float64) float64 { return from.At(i, j) })
}

func (c *card) Eigen(a, values backend.Matrix, _ bool) bool {
	var f mat.EigenSym
	var vectors mat.Dense
	if a.Empty() || !f.Factorize(mat.NewSymDense(a.Rows, c.load(a.T(), backend.Upper).Data), true) {
		return a.Empty()
	}
	f.VectorsTo(&vectors)
	c.storeGonum(a, &vectors)
	c.store(values, backend.Full, linalg.Column(f.Values(nil)))
	return true
}

func (c *card) SVD(a, values, u, vt backend.Matrix) bool {
	var f mat.SVD
	var left, right mat.Dense
	if !f.Factorize(mat.NewDense(a.Rows, a.Cols, c.load(a, backend.Full).Data), mat.SVDFull) {
		return false
	}
	f.UTo(&left)
	f.VTo(&right)
	c.storeGonum(u, &left)
	c.storeGonum(vt, right.T())
	c.store(values, backend.Full, linalg.Column(f.Values(nil)))
	return true
}

// SolveBatch vouches only for identity matrices.
func (c *card) SolveBatch(_ backend.Method, x, a, b backend.Matrix) (doubtful []int) {
	matrices, identity := c.load(a, backend.Full), linalg.New[float64](x.Cols, x.Cols)
	linalg.SetIdentity(serial(), identity)
	for k := range a.Rows {
		if slices.Equal(matrices.Row(k), identity.Data) {
			c.Copy(x.Sub(k, 0, 1, x.Cols), b.Sub(k, 0, 1, x.Cols), backend.Copying{})
		} else {
			doubtful = append(doubtful, k)
		}
	}
	return doubtful
}
