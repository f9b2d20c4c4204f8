package cuda

import (
	"fmt"
	"math"
	"runtime"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// A matrix is on the card. It is column-major, and its leading dimension is its number of rows.
type matrix struct {
	operand
	rows, cols int64
	dataType   int32 // for cuSOLVER
}

// matrix allocates m's copy on the card, and uploads it if it will be read.
func (c *call) matrix(m backend.Matrix, read bool) *matrix {
	if max(m.Rows, m.Cols) > math.MaxInt32 {
		c.require(backend.Unsupported(c.fn, "a matrix is %dx%d, and the limit is 2^31-1 each way: use policy.Par", m.Rows, m.Cols))
	}
	a := &matrix{c.use(m.Array), int64(m.Rows), int64(m.Cols), driver.Float64}
	if m.Size == 4 {
		a.dataType = driver.Float32
	}
	if c.reserve(&a.operand); read {
		c.upload(&a.operand)
	}
	return a
}

// dims returns the dimensions as cuBLAS takes them.
func (a *matrix) dims() (rows, cols int32) { return int32(a.rows), int32(a.cols) }

// entry returns the address of an element.
func (a *matrix) entry(row, col int32) driver.Ptr { return a.at(int(col)*int(a.rows) + int(row)) }

// constant returns x as a scalar of a's type.
func (a *matrix) constant(x float64) []byte {
	if a.dataType == driver.Float32 {
		return scalar(backend.Bits(float32(x)))
	}
	return scalar(backend.Bits(x))
}

// scalar returns the bytes of a number of up to 64 bits.
func scalar(bits uint64) []byte { return raw.Slice[byte]([]uint64{bits}) }

// uploaded returns an operand for a slice, which it copies to the card.
func (c *call) uploaded(a backend.Array) *operand {
	o := c.use(a)
	c.upload(&o)
	return &o
}

func (b session) Mul(dst backend.Matrix, alpha uint64, left, right backend.Matrix, beta uint64) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.blas(dst)
		z, x, y := c.matrix(dst, beta&^signBit(dst.Size) != 0), c.matrix(left, true), c.matrix(right, true)
		if m, n := z.dims(); c.err == nil {
			k := int32(x.cols)
			c.blasOK(lib.Gemm(h, driver.AsIs, driver.AsIs, m, n, k, scalar(alpha), x.ptr, m, y.ptr, k, scalar(beta), z.ptr, m))
		}
		c.download(&z.operand)
	})
}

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

func (b session) Cholesky(m backend.Matrix) (failed int, err error) {
	err = b.withLibraries(func(c *call) {
		lib, h := c.solver()
		a := c.matrix(m, true)
		n, t := a.rows, a.dataType
		failed = c.runSolver(func(w *workspace) driver.Status {
			return lib.PotrfSize(h, 0, driver.Lower, n, t, a.ptr, n, t, &w.deviceBytes, &w.hostBytes)
		}, func(w *workspace) driver.Status {
			return lib.Potrf(h, 0, driver.Lower, n, t, a.ptr, n, t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
		}) - 1
		c.download(&a.operand)
	})
	return failed, err
}

func (b session) SolveCholesky(l, rhs backend.Matrix) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver()
		a, x := c.matrix(l, true), c.matrix(rhs, true)
		c.runSolver(nil, func(w *workspace) driver.Status {
			return lib.Potrs(h, 0, driver.Lower, a.rows, x.cols, a.dataType, a.ptr, a.rows, x.dataType, x.ptr, x.rows, w.info)
		})
		c.download(&x.operand)
	})
}

func (b session) LU(m backend.Matrix, pivots []int32) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver()
		wide := make([]int64, len(pivots))
		a, p := c.matrix(m, true), host(wide)
		c.reserve(&p)
		t := a.dataType
		c.runSolver(func(w *workspace) driver.Status {
			return lib.GetrfSize(h, 0, a.rows, a.cols, t, a.ptr, a.rows, t, &w.deviceBytes, &w.hostBytes)
		}, func(w *workspace) driver.Status {
			return lib.Getrf(h, 0, a.rows, a.cols, t, a.ptr, a.rows, p.ptr, t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
		})
		c.download(&a.operand)
		c.download(&p)
		for k, row := range wide {
			pivots[k] = int32(row)
		}
	})
}

func (b session) SolveLU(lu backend.Matrix, pivots []int32, rhs backend.Matrix, transposed bool) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver()
		wide := make([]int64, len(pivots))
		for k, row := range pivots {
			wide[k] = int64(row)
		}
		a, p, x, orientation := c.matrix(lu, true), c.uploaded(backend.Of(wide)), c.matrix(rhs, true), int32(driver.AsIs)
		if transposed {
			orientation = driver.Transposed
		}
		c.runSolver(nil, func(w *workspace) driver.Status {
			return lib.Getrs(h, 0, orientation, a.rows, x.cols, a.dataType, a.ptr, a.rows, p.ptr, x.dataType, x.ptr, x.rows, w.info)
		})
		c.download(&x.operand)
	})
}

func (b session) QR(m backend.Matrix, tau backend.Array) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver()
		a, scales := c.matrix(m, true), c.uploaded(tau)
		t := a.dataType
		c.runSolver(func(w *workspace) driver.Status {
			return lib.GeqrfSize(h, 0, a.rows, a.cols, t, a.ptr, a.rows, t, scales.ptr, t, &w.deviceBytes, &w.hostBytes)
		}, func(w *workspace) driver.Status {
			return lib.Geqrf(h, 0, a.rows, a.cols, t, a.ptr, a.rows, t, scales.ptr, t, w.device, w.deviceBytes, w.host, w.hostBytes, w.info)
		})
		c.download(&a.operand)
		c.download(scales)
	})
}

func (b session) SolveQR(qr backend.Matrix, tau backend.Array, rhs backend.Matrix) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.blas(qr)
		a, scales, x := c.matrix(qr, true), c.uploaded(tau), c.matrix(rhs, true)
		c.applyQT(lib, h, a, scales, x)
		if m, n := a.dims(); c.err == nil {
			c.blasOK(lib.Trsm(h, driver.Left, driver.Upper, driver.AsIs, driver.NonUnit, n, int32(x.cols), a.constant(1), a.ptr, m, x.ptr, m))
		}
		c.download(&x.operand)
	})
}

// applyQT multiplies x by the Qᵀ whose reflectors are below the diagonal of a. It stands in for
// cuSOLVER's ormqr, whose workspace is larger than a, and overflows 32 bits from 2^23 rows on.
//
// A panel V of reflectors takes x to x - V·Y, where (I + D·L)·Y = D·Vᵀ·x. Here D is diag(tau), and L
// is the strict lower triangle of VᵀV. This is the UT transform of Joffrain and others (2006), scaled
// by D so that a tau may be zero. V is a unit lower triangle, top, above a full block, rest.
func (c *call) applyQT(lib *driver.BLAS, h driver.Handle, a *matrix, tau *operand, x *matrix) {
	const left, lower, unit, asIs, transposed = driver.Left, driver.Lower, driver.Unit, driver.AsIs, driver.Transposed
	m, k := a.dims()
	n, panel, one, minusOne := int32(x.cols), min(k, 128), a.constant(1), a.constant(-1)
	dl, y := c.borrow(int(panel*panel)*a.Size), c.borrow(int(panel)*int(n)*a.Size)
	for j := int32(0); j < k && c.err == nil; j += panel {
		width := min(panel, k-j)
		top, rest, restRows := a.entry(j, j), a.entry(j+width, j), m-j-width
		// project sets dst to D·Vᵀ times some columns of src, from row j down.
		project := func(dst driver.Ptr, src *matrix, firstCol, cols int32) {
			c.blasOK(lib.Trmm(h, left, lower, transposed, unit, width, cols, one, top, m, src.entry(j, firstCol), m, dst, width))
			if restRows > 0 {
				c.blasOK(lib.Gemm(h, transposed, asIs, width, cols, restRows, one, rest, m, src.entry(j+width, firstCol), m, one, dst, width))
			}
			c.blasOK(lib.Dgmm(h, left, width, cols, dst, width, tau.at(int(j)), 1, dst, width))
		}
		project(dl, a, j, width) // R's entries reach only the diagonal and above, which the solve ignores
		project(y, x, 0, n)
		c.blasOK(lib.Trsm(h, left, lower, asIs, unit, width, n, one, dl, width, y, width))
		if restRows > 0 {
			c.blasOK(lib.Gemm(h, asIs, asIs, restRows, n, width, minusOne, rest, m, y, width, one, x.entry(j+width, 0), m))
		}
		c.blasOK(lib.Trmm(h, left, lower, asIs, unit, width, n, one, top, m, y, width, y, width))
		c.blasOK(lib.Geam(h, asIs, asIs, width, n, one, x.entry(j, 0), m, minusOne, y, width, x.entry(j, 0), m))
	}
}
