package cuda

import (
	"math"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// A denseCall is a backend.Card. Its factorizations are in dense_factor.go.
type denseCall[T gokernel.Float] struct {
	*call
	inUse []*keptMatrix
}

func (b session) Dense(e backend.Elem, work func(backend.Card)) error {
	return b.withLibraries(func(c *call) { byPrecision(e, runDense[float32], runDense[float64])(c, work) })
}

func byPrecision[F any](e backend.Elem, single, double F) F {
	if e.Size == 4 {
		return single
	}
	return double
}

func runDense[T gokernel.Float](c *call, work func(backend.Card)) {
	dense := &denseCall[T]{call: c}
	defer func() {
		c.drain()
		for _, k := range dense.inUse {
			k.release()
		}
	}()
	work(dense)
}

func (c *denseCall[T]) Err() error { return c.err }

func ptr(m backend.Matrix) driver.Ptr { return driver.Ptr(m.Address) }

// at returns the column-major matrix at p.
func (c *denseCall[T]) at(p driver.Ptr, rows, cols int) backend.Matrix {
	c.requireNarrow(rows, cols)
	return backend.Matrix{Address: uintptr(p), Size: raw.SizeOf[T](), Rows: rows, Cols: cols, RowStride: 1, ColStride: max(rows, 1)}
}

// requireNarrow refuses sizes that cuBLAS cannot take.
func (c *denseCall[T]) requireNarrow(sizes ...int) {
	for _, size := range sizes {
		if size > math.MaxInt32 {
			c.require(backend.Unsupported(c.fn, "a matrix has a side or stride of %d, and the limit is 2^31-1: use policy.Par", size))
		}
	}
}

func (c *denseCall[T]) New(rows, cols int) backend.Matrix {
	return c.at(c.borrow(rows*cols*raw.SizeOf[T]()), rows, cols)
}

func (c *denseCall[T]) Zeros(rows, cols int) backend.Matrix {
	return c.at(c.zeros(rows*cols*raw.SizeOf[T]()), rows, cols)
}

func (c *denseCall[T]) Scope(f func()) {
	defer c.returnScratch(len(c.scratch))
	f()
}

// returnScratch gives back all but the first blocks that the call has borrowed.
func (c *call) returnScratch(first int) {
	for _, b := range c.scratch[first:] {
		c.memory.put(b, c.queue)
	}
	c.scratch = c.scratch[:first]
}

func (c *denseCall[T]) Use(a backend.Array) uintptr {
	if o := c.use(a); !o.onHost {
		return uintptr(o.ptr)
	}
	return uintptr(c.send(a))
}

func (c *denseCall[T]) Read(dst backend.Array, src uintptr) { c.receive(dst, driver.Ptr(src)) }

// smallCopy is the most bytes that cross the bus sooner by the driver's own copy than through a pipeline.
const smallCopy = 256 << 10

// send returns the address of a copy of a host slice, which is then free to change.
func (c *call) send(a backend.Array) driver.Ptr {
	o := operand{Array: a, onHost: true}
	if c.reserve(&o); o.bytes() > smallCopy {
		c.upload(&o)
	} else if c.err == nil && a.Len > 0 {
		// The driver has read unpinned memory when it returns. The clone is never pinned.
		c.queued(c.api.CopyToDevice(o.ptr, append([]byte(nil), a.Bytes...), uint64(o.bytes()), c.queue.handle))
	}
	return o.ptr
}

// receive waits, and fills a host slice from the card.
func (c *call) receive(dst backend.Array, src driver.Ptr) {
	o := operand{Array: dst, onHost: true, ptr: src}
	if o.bytes() > smallCopy {
		c.download(&o)
	} else if c.wait(); c.err == nil && dst.Len > 0 {
		c.queued(c.api.CopyToHost(dst.Bytes, src, uint64(o.bytes()), c.queue.handle))
		c.drain()
	}
}

// send returns a copy of xs on the card, for a kernel.
func send[T any](c *call, xs []T) []T {
	if len(xs) == 0 {
		return nil
	}
	return slice[T](c.send(backend.Of(xs)), len(xs))
}

// slice returns n elements on the card, for a kernel. There are none at the address that a failed call gets.
func slice[T any](p driver.Ptr, n int) []T {
	if p < pageBytes {
		return nil
	}
	return raw.SliceAt[T](uintptr(p), n)
}

func strided[T gokernel.Float](m backend.Matrix) gokernel.Strided[T] {
	return gokernel.Strided[T]{Data: slice[T](ptr(m), m.Extent()), RowStride: m.RowStride, ColStride: m.ColStride}
}

func bandOf(m backend.Matrix, band backend.Band) gokernel.Band {
	least, greatest := band.Diagonals()
	return gokernel.Band{Rows: m.Rows, Cols: m.Cols, Least: least, Greatest: greatest}
}

func (c *denseCall[T]) Copy(dst, src backend.Matrix, how backend.Copying) {
	shape := bandOf(dst, how.Band)
	if how.To != nil {
		shape = bandOf(src, how.Band)
	}
	defer c.returnScratch(len(c.scratch))
	c.launchBlocks(gokernel.MatrixTiles(shape.Rows, shape.Cols), &gokernel.CopyMatrix[T]{
		Dst: strided[T](dst), Src: strided[T](src), Band: shape, Add: how.Add, From: send(c.call, how.From), To: send(c.call, how.To),
		RowScales: send(c.call, how.RowScales), ColScales: send(c.call, how.ColScales),
	})
}

// column returns the elements of a column, with any stride.
func (c *denseCall[T]) column(m backend.Matrix) []T {
	packed, elements := c.New(m.Rows, 1), make([]T, m.Rows)
	c.Copy(packed, m, backend.Copying{})
	c.receive(backend.Of(elements), ptr(packed))
	return elements
}

func (c *denseCall[T]) Measure(a backend.Matrix, how backend.Measuring) []float64 {
	sizes := make([]float64, a.Rows)
	if !a.Empty() {
		defer c.returnScratch(len(c.scratch))
		onCard := c.borrow(8 * a.Rows)
		measureInto[T](c.call, onCard, a, how)
		c.receive(backend.Of(sizes), onCard)
	}
	return sizes
}

// measureInto measures chunks of the rows of a, which is not empty, and then those results, until one is left for each row.
func measureInto[T gokernel.Float](c *call, sizes driver.Ptr, a backend.Matrix, how backend.Measuring) {
	k := gokernel.MeasureRows[T]{
		A: strided[T](a), Times: strided[T](how.Times), Band: bandOf(a, how.Band), Norm: how.Norm,
		RowScales: send(c, how.RowScales), ColScales: send(c, how.ColScales),
	}
	blocks, chunks := k.Plan()
	partial := backend.Matrix{Address: uintptr(sizes), Size: 8, Rows: a.Rows, Cols: chunks, RowStride: 1, ColStride: a.Rows}
	if chunks > 1 {
		partial.Address = uintptr(c.borrow(8 * a.Rows * chunks))
	}
	k.Sizes = slice[float64](ptr(partial), a.Rows*chunks)
	if c.launchBlocks(blocks, &k); chunks > 1 {
		if how.Norm != backend.Largest {
			how.Norm = backend.Total
		}
		measureInto[float64](c, sizes, partial, backend.Measuring{Norm: how.Norm})
	}
}

func (c *denseCall[T]) IsSymmetric(a backend.Matrix, within backend.Tolerance) bool {
	defer c.returnScratch(len(c.scratch))
	findings := c.zeros(4)
	c.launchBlocks(gokernel.MatrixTiles(a.Rows, a.Rows), &gokernel.CompareTriangles[T]{
		Findings: slice[uint32](findings, 1), A: strided[T](a), N: a.Rows, Relative: within.Relative,
		Diagonal: send(c.call, within.Diagonal), Scales: send(c.call, within.Scales), Largest: send(c.call, within.Largest),
	})
	return c.read(findings, 4) != gokernel.NotZero|gokernel.NotMirror
}

// scalar returns the bytes of a number of up to 64 bits.
func scalar(bits uint64) []byte { return raw.Slice[byte]([]uint64{bits}) }

// constant returns x as a scalar for cuBLAS.
func (c *denseCall[T]) constant(x float64) []byte { return backend.BytesOf(T(x)) }

func isColumnMajor(m backend.Matrix) bool {
	return (m.RowStride == 1 || m.Rows == 1) && (m.ColStride >= m.Rows || m.Cols == 1)
}

// layout returns m as cuBLAS takes it: a column-major matrix, or the transpose of one.
func (c *denseCall[T]) layout(m backend.Matrix) (op, stride int32) {
	if !isColumnMajor(m) {
		op, m = driver.Transposed, m.T()
	}
	c.requireNarrow(m.Rows, m.Cols, m.ColStride)
	return op, int32(max(m.ColStride, m.Rows, 1))
}

func (c *denseCall[T]) Mul(z backend.Matrix, alpha float64, x, y backend.Matrix, beta float64) {
	if !isColumnMajor(z) {
		z, x, y = z.T(), y.T(), x.T()
	}
	lib, h := c.blas(z.Size)
	_, ldz := c.layout(z)
	opX, ldx := c.layout(x)
	if opY, ldy := c.layout(y); c.err == nil && !z.Empty() {
		c.blasOK(lib.Gemm(h, opX, opY, int32(z.Rows), int32(z.Cols), int32(x.Cols), c.constant(alpha), ptr(x), ldx, ptr(y), ldy, c.constant(beta), ptr(z), ldz))
	}
}

func (c *denseCall[T]) SubtractPrecisely(z, x, y backend.Matrix) {
	c.launchGo(z.Rows*z.Cols*device.WarpSize, 1, &gokernel.SubtractPrecisely[T]{
		C: strided[T](z), A: strided[T](x), B: strided[T](y), Rows: z.Rows, Cols: z.Cols, Inner: x.Cols,
	})
}

// triangle returns the part of memory that a band of a matrix with the given layout is in.
func triangle(band backend.Band, op int32) int32 {
	if (band > backend.Full) == (op == driver.AsIs) {
		return driver.Upper
	}
	return driver.Lower
}

func (c *denseCall[T]) RankK(z backend.Matrix, alpha float64, a backend.Matrix, beta float64) {
	lib, h := c.blas(z.Size)
	opZ, ldz := c.layout(z)
	if opA, lda := c.layout(a); c.err == nil && !z.Empty() {
		c.blasOK(lib.Syrk(h, triangle(backend.Upper, opZ), opA, int32(z.Rows), int32(a.Cols), c.constant(alpha), ptr(a), lda, c.constant(beta), ptr(z), ldz))
	}
}

func (c *denseCall[T]) Solve(t backend.Matrix, band backend.Band, b backend.Matrix) {
	side, diagonal := int32(driver.Left), int32(driver.NonUnit)
	if band.IsStrict() {
		diagonal = driver.Unit
	}
	if !isColumnMajor(b) && b.Cols > 1 {
		side, t, band, b = driver.Right, t.T(), band.T(), b.T()
	}
	lib, h := c.blas(t.Size)
	op, ldt := c.layout(t)
	switch _, ldb := c.layout(b); {
	case c.err != nil || b.Empty():
	case b.Cols == 1 && side == driver.Left:
		c.blasOK(lib.Trsv(h, triangle(band, op), op, diagonal, int32(b.Rows), ptr(t), ldt, ptr(b), int32(b.RowStride)))
	default:
		c.blasOK(lib.Trsm(h, side, triangle(band, op), op, diagonal, int32(b.Rows), int32(b.Cols), c.constant(1), ptr(t), ldt, ptr(b), ldb))
	}
}
