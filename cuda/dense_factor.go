package cuda

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// A workspace is what a routine of cuSOLVER needs besides its operands.
type workspace struct {
	deviceBytes, hostBytes uint64
	device                 driver.Ptr
	host                   []byte
	info                   driver.Ptr
}

// runSolver runs a routine of cuSOLVER and waits. It first calls measure, unless that is nil,
// to set the sizes in the workspace. It returns LAPACK's info, which is positive for a pivot that failed.
func (c *call) runSolver(measure, run func(w *workspace) driver.Status) (info int) {
	w := new(workspace)
	if c.err != nil || measure != nil && !c.solverOK(measure(w)) {
		return 0
	}
	if w.device, w.info = c.borrow(int(w.deviceBytes)), c.zeros(4); c.err != nil {
		return 0
	}
	w.host = make([]byte, w.hostBytes)
	c.solverOK(run(w))
	c.drain()
	runtime.KeepAlive(w.host)
	if info = int(int32(c.read(w.info, 4))); info < 0 {
		c.require(fmt.Errorf("%s: cuSOLVER refused its argument %d", c.fn, -info))
	}
	return info
}

// dataType returns the type of the elements, for cuSOLVER.
func (c *denseCall[T]) dataType() int32 {
	if raw.SizeOf[T]() == 4 {
		return driver.Float32
	}
	return driver.Float64
}

// wide returns a column-major matrix as cuSOLVER's generic interface takes it.
func wide(m backend.Matrix) (p driver.Ptr, rows, cols, stride int64) {
	return ptr(m), int64(m.Rows), int64(m.Cols), int64(max(m.ColStride, m.Rows, 1))
}

func (c *denseCall[T]) Cholesky(m backend.Matrix) (failed int) {
	if m.Empty() {
		return -1
	}
	lib, h := c.solver()
	a, n, _, lda := wide(m)
	t := c.dataType()
	return c.runSolver(func(w *workspace) driver.Status {
		return lib.PotrfSize(h, 0, driver.Lower, n, t, a, lda, t, &w.deviceBytes, &w.hostBytes)
	}, func(w *workspace) driver.Status {
		return lib.Potrf(h, 0, driver.Lower, n, t, a, lda, t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
	}) - 1
}

func (c *denseCall[T]) LU(m backend.Matrix) []int {
	pivots := make([]int, m.Rows)
	if m.Empty() {
		return pivots
	}
	lib, h := c.solver()
	a, n, _, lda := wide(m)
	t, fromOne := c.dataType(), c.borrow(8*m.Rows)
	c.runSolver(func(w *workspace) driver.Status {
		return lib.GetrfSize(h, 0, n, n, t, a, lda, t, &w.deviceBytes, &w.hostBytes)
	}, func(w *workspace) driver.Status {
		return lib.Getrf(h, 0, n, n, t, a, lda, fromOne, t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
	})
	c.receive(backend.Of(pivots), fromOne)
	for i, row := range pivots {
		pivots[i] = min(max(row-1, i), m.Rows-1) // a column of NaNs may have no pivot
	}
	return pivots
}

func (c *denseCall[T]) BunchKaufman(m backend.Matrix) (pivots []int, coupling []float64) {
	pivots, coupling = make([]int, m.Rows), make([]float64, m.Rows)
	if m.Empty() {
		return pivots, coupling
	}
	if m.Rows*m.Rows > math.MaxInt32 {
		c.require(backend.Unsupported(c.fn, "the order is %d, and cuSOLVER's limit is 46340: use LU, or policy.Par", m.Rows))
	}
	lib, h := c.solver()
	n, signed, signedOnCard := int32(m.Rows), make([]int32, m.Rows), c.borrow(4*m.Rows)
	var elements int32
	c.runSolver(func(w *workspace) driver.Status {
		status := lib.Typed.For(m.Size).SytrfSize(h, n, ptr(m), n, &elements)
		w.deviceBytes = uint64(elements) * uint64(m.Size)
		return status
	}, func(w *workspace) driver.Status {
		return lib.Typed.For(m.Size).Sytrf(h, driver.Lower, n, ptr(m), n, signedOnCard, w.device, elements, w.info)
	})
	c.receive(backend.Of(signed), signedOnCard)

	// LAPACK counts from 1, and marks both steps of a block of order 2 by a negative row, which the second exchanges.
	below, widths := c.column(m.Sub(1, 0, m.Rows-1, m.Rows-1).Diagonal()), slices.Repeat([]int{1}, m.Rows)
	for i := 0; i < m.Rows; i++ {
		row := int(signed[i])
		if row < 0 && i < len(below) {
			pivots[i], widths[i], coupling[i] = i, 2, float64(below[i])
			i, row = i+1, -row
		}
		pivots[i] = min(max(row-1, i), m.Rows-1)
	}
	c.launchBlocks(ceilDiv(m.Rows, gokernel.Threads),
		&gokernel.SettleLDL[T]{A: strided[T](m).Data, Pivots: send(c.call, pivots), Widths: send(c.call, widths)})
	return pivots, coupling
}

func (c *denseCall[T]) QR(m, tau backend.Matrix) {
	if m.Empty() {
		return
	}
	lib, h := c.solver()
	a, rows, cols, lda := wide(m)
	t := c.dataType()
	c.runSolver(func(w *workspace) driver.Status {
		return lib.GeqrfSize(h, 0, rows, cols, t, a, lda, t, ptr(tau), t, &w.deviceBytes, &w.hostBytes)
	}, func(w *workspace) driver.Status {
		return lib.Geqrf(h, 0, rows, cols, t, a, lda, t, ptr(tau), t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
	})
}

// MulQ stands in for cuSOLVER's ormqr, whose workspace is larger than qr, and overflows 32 bits from 2^23 rows on.
//
// The transpose of a panel V of reflectors takes x to x - V·Y, where (I + D·L)·Y = D·Vᵀ·x. Here D is diag(tau), and
// L is the strict lower triangle of VᵀV. This is the UT transform of Joffrain and others (2006), scaled by D so that a
// tau may be zero. For the panel itself, Y = D·(I + D·L)⁻ᵀ·Vᵀ·x. V is a unit lower triangle, top, above a full block, rest.
func (c *denseCall[T]) MulQ(qr, tau, x backend.Matrix, transposed bool) {
	const left, lower, unit, asIs, turned = driver.Left, driver.Lower, driver.Unit, driver.AsIs, driver.Transposed
	if tau.Empty() || x.Empty() {
		return
	}
	lib, h := c.blas(qr.Size)
	panel, one, minusOne := min(tau.Rows, 128), c.constant(1), c.constant(-1)
	dl, y := ptr(c.New(panel, panel)), ptr(c.New(panel, x.Cols))
	n, lda, ldx := int32(x.Cols), int32(max(qr.ColStride, qr.Rows)), int32(max(x.ColStride, x.Rows))
	at := func(m backend.Matrix, i, j int) driver.Ptr { return ptr(m.Sub(i, j, 0, 0)) }
	for step, steps := 0, ceilDiv(tau.Rows, panel); step < steps && c.err == nil; step++ {
		j := step * panel
		if !transposed {
			j = (steps - 1 - step) * panel
		}
		end := min(j+panel, tau.Rows)
		top, rest, width, restRows := at(qr, j, j), at(qr, end, j), int32(end-j), int32(qr.Rows-end)
		// project sets dst to Vᵀ times some columns of src, from row j down.
		project := func(dst driver.Ptr, src backend.Matrix, stride int32, firstCol int, cols int32) {
			c.blasOK(lib.Trmm(h, left, lower, turned, unit, width, cols, one, top, lda, at(src, j, firstCol), stride, dst, width))
			if restRows > 0 {
				c.blasOK(lib.Gemm(h, turned, asIs, width, cols, restRows, one, rest, lda, at(src, end, firstCol), stride, one, dst, width))
			}
		}
		scale := func(m driver.Ptr, cols int32) {
			c.blasOK(lib.Dgmm(h, left, width, cols, m, width, at(tau, j, 0), 1, m, width))
		}
		project(dl, qr, lda, j, width) // R's entries reach only the diagonal and above, which the solve ignores
		scale(dl, width)
		if project(y, x, ldx, 0, n); transposed {
			scale(y, n)
			c.blasOK(lib.Trsm(h, left, lower, asIs, unit, width, n, one, dl, width, y, width))
		} else {
			c.blasOK(lib.Trsm(h, left, lower, turned, unit, width, n, one, dl, width, y, width))
			scale(y, n)
		}
		if restRows > 0 {
			c.blasOK(lib.Gemm(h, asIs, asIs, restRows, n, width, minusOne, rest, lda, y, width, one, at(x, end, 0), ldx))
		}
		c.blasOK(lib.Trmm(h, left, lower, asIs, unit, width, n, one, top, lda, y, width, y, width))
		c.blasOK(lib.Geam(h, asIs, asIs, width, n, one, at(x, j, 0), ldx, minusOne, y, width, at(x, j, 0), ldx))
	}
}

func (c *denseCall[T]) Eigen(m, values backend.Matrix, vectors bool) (converged bool) {
	if m.Empty() {
		return true
	}
	lib, h := c.solver()
	a, n, _, lda := wide(m)
	t, job := c.dataType(), int32(driver.NoVectors)
	if vectors {
		job = driver.Vectors
	}
	return c.runSolver(func(w *workspace) driver.Status {
		return lib.SyevdSize(h, 0, job, driver.Lower, n, t, a, lda, t, ptr(values), t, &w.deviceBytes, &w.hostBytes)
	}, func(w *workspace) driver.Status {
		return lib.Syevd(h, 0, job, driver.Lower, n, t, a, lda, t, ptr(values), t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
	}) == 0
}

func (c *denseCall[T]) SVD(m, values, u, vt backend.Matrix) (converged bool) {
	if m.Empty() {
		return true
	}
	lib, h := c.solver()
	a, rows, cols, lda := wide(m)
	t, job := c.dataType(), int8('S')
	if u.Empty() {
		job = 'N'
	} else if u.Cols > m.Cols {
		job = 'A'
	}
	return c.runSolver(func(w *workspace) driver.Status {
		return lib.GesvdSize(h, 0, job, job, rows, cols, t, a, lda, t, ptr(values), t, ptr(u), rows, t, ptr(vt), cols, t, &w.deviceBytes, &w.hostBytes)
	}, func(w *workspace) driver.Status {
		return lib.Gesvd(h, 0, job, job, rows, cols, t, a, lda, t, ptr(values), t, ptr(u), rows, t, ptr(vt), cols, t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
	}) == 0
}

func (c *denseCall[T]) SolveBatch(method backend.Method, x, a, b backend.Matrix) []int {
	count, rows, cols := a.Rows, b.Cols, x.Cols
	work, sides, pointers := c.New(a.Cols, count), c.New(2*rows, count), c.borrow(3*8*count)
	failed, doubtful := c.zeros(4*count), c.borrow(8*(count+1))
	batch := gokernel.Batch[T]{
		A: strided[T](a).Data, B: strided[T](b).Data, Count: count, Rows: rows, Cols: cols,
		Symmetric: method == backend.Cholesky, Sides: strided[T](sides).Data, Failed: slice[int32](failed, count),
	}
	c.launchBlocks(ceilDiv(count*rows, gokernel.Threads), &gokernel.LoadBatch[T]{
		Batch: batch, Work: strided[T](work).Data, Pointers: slice[int](pointers, 3*count),
		WorkAddress: int(work.Address), SidesAddress: int(sides.Address), ElemSize: a.Size,
	})
	c.factorBatch(method, int32(count), int32(rows), int32(cols), pointers, failed)

	epsilon := 0x1p-52
	if a.Size == 4 {
		epsilon = 0x1p-23
	}
	c.set(doubtful, 0, 8)
	c.launchBlocks(ceilDiv(count, gokernel.Threads),
		&gokernel.CheckBatch[T]{Batch: batch, X: strided[T](x).Data, Doubtful: slice[int64](doubtful, count+1), Epsilon: epsilon})
	systems := make([]int, c.read(doubtful, 8))
	c.receive(backend.Of(systems), doubtful+8)
	slices.Sort(systems)
	return systems
}

// factorBatch solves for both sides of each system, at the pointers of gokernel.LoadBatch.
func (c *denseCall[T]) factorBatch(method backend.Method, count, m, n int32, pointers, failed driver.Ptr) {
	matrices, sides, probes := pointers, pointers+8*driver.Ptr(count), pointers+16*driver.Ptr(count)
	if method == backend.Cholesky {
		lib, h := c.solver()
		if info := c.borrow(4); c.err == nil {
			typed := lib.Typed.For(raw.SizeOf[T]())
			_ = c.solverOK(typed.PotrfBatched(h, driver.Lower, n, matrices, n, failed, count)) &&
				c.solverOK(typed.PotrsBatched(h, driver.Lower, n, 1, matrices, n, sides, n, info, count)) &&
				c.solverOK(typed.PotrsBatched(h, driver.Lower, n, 1, matrices, n, probes, n, info, count))
		}
		return
	}
	lib, h := c.blas(raw.SizeOf[T]())
	pivots, info := c.borrow(4*int(count)*int(n)), new(int32)
	switch {
	case c.err != nil:
	case method == backend.QR:
		c.blasOK(lib.GelsBatched(h, driver.AsIs, m, n, 2, matrices, m, sides, m, info, failed, count))
	case c.blasOK(lib.GetrfBatched(h, n, matrices, n, pivots, failed, count)):
		c.blasOK(lib.GetrsBatched(h, driver.AsIs, n, 2, matrices, n, pivots, sides, n, info, count))
	}
}
