package cuda

import (
	"fmt"
	"math"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/internal/base/raw"
)

// libraries holds a GPU's handles to cuBLAS and cuSOLVER. They are slow to make
// and serve one stream at a time, so calls take turns.
type libraries struct {
	mu           sync.Mutex
	blas, solver driver.Handle
	destroy      []func()
}

func (l *libraries) close() {
	for _, destroy := range l.destroy {
		destroy()
	}
}

func (c *call) status(library string, allocFailed, s driver.Status) bool {
	c.drained = false
	switch s {
	case 0:
		return c.err == nil
	case allocFailed:
		return c.require(fmt.Errorf("%s: %s: %w", c.fn, library, ErrOutOfMemory))
	default:
		return c.require(fmt.Errorf("%s: %s failed with status %d", c.fn, library, s))
	}
}

func (c *call) blasOK(s driver.Status) bool { return c.status("cuBLAS", driver.BLASAllocFailed, s) }

func (c *call) solverOK(s driver.Status) bool {
	return c.status("cuSOLVER", driver.SolverAllocFailed, s)
}

// blas returns cuBLAS for m's type, on the call's queue. Check the call before using it.
func (c *call) blas(m offload.Matrix) (*driver.BLAS, driver.Handle) {
	both, err := driver.LoadBLAS()
	if !c.require(named(c.fn, err)) {
		return nil, 0
	}
	lib, l := both.For(m.Size), &c.libraries
	if l.blas == 0 && c.blasOK(withRoom(c.GPU, func() driver.Status { return lib.Create(&l.blas) })) {
		l.destroy = append(l.destroy, func() { lib.Destroy(l.blas) })
	}
	c.blasOK(lib.SetStream(l.blas, c.queue.handle))
	return lib, l.blas
}

// solver is blas for cuSOLVER.
func (c *call) solver(m offload.Matrix) (*driver.Solver, driver.Handle) {
	both, err := driver.LoadSolver()
	if !c.require(named(c.fn, err)) {
		return nil, 0
	}
	lib, l := both.For(m.Size), &c.libraries
	if l.solver == 0 && c.solverOK(withRoom(c.GPU, func() driver.Status { return lib.Create(&l.solver) })) {
		l.destroy = append(l.destroy, func() { lib.Destroy(l.solver) })
	}
	c.solverOK(lib.SetStream(l.solver, c.queue.handle))
	return lib, l.solver
}

func (b backend) withLibraries(f func(*call)) error {
	return b.do(b.fn, func(c *call) {
		c.libraries.mu.Lock()
		defer c.libraries.mu.Unlock()
		f(c)
		c.wait()
	})
}

// A matrix is on the card, with its rows as its leading dimension.
type matrix struct {
	operand
	rows, cols int32
}

func (c *call) matrix(m offload.Matrix, read bool) *matrix {
	if max(m.Rows, m.Cols) > math.MaxInt32 {
		c.require(offload.Unsupported(c.fn, "a matrix is %dx%d, and the limit is 2^31-1 each way: use policy.Par", m.Rows, m.Cols))
	}
	placed := &matrix{host("matrix", m.Array), int32(m.Rows), int32(m.Cols)}
	if c.place(&placed.operand); read {
		c.upload(&placed.operand)
	}
	return placed
}

func (c *call) list(a offload.Array) *operand {
	o := host("list", a)
	c.upload(&o)
	return &o
}

func scalar(bits uint64) []byte { return raw.Slice[byte]([]uint64{bits}) }

// info waits for cuSOLVER's verdict, which is positive for a pivot that failed.
func (c *call) info(at driver.Ptr) int {
	info := int(int32(c.read(at, 4)))
	if info < 0 {
		c.require(fmt.Errorf("%s: cuSOLVER refused its argument %d", c.fn, -info))
	}
	return info
}

func (b backend) Mul(dst offload.Matrix, alpha uint64, left, right offload.Matrix, beta uint64) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.blas(dst)
		z, x, y := c.matrix(dst, beta&^signBit(dst.Size) != 0), c.matrix(left, true), c.matrix(right, true)
		if c.err == nil {
			c.blasOK(lib.Gemm(h, driver.AsIs, driver.AsIs, z.rows, z.cols, x.cols, scalar(alpha), x.ptr, x.rows, y.ptr, y.rows, scalar(beta), z.ptr, z.rows))
		}
		c.download(&z.operand)
	})
}

// withWork asks a routine for the size of its workspace, and runs it with one.
func (c *call) withWork(a *matrix, ask func(size *int32) driver.Status, run func(work driver.Ptr, size int32, info driver.Ptr) driver.Status) (verdict int) {
	var size int32
	if c.err != nil || ask != nil && !c.solverOK(ask(&size)) {
		return 0
	}
	if work, info := c.borrow(int(size)*a.Size), c.zeros(4); c.err == nil && c.solverOK(run(work, size, info)) {
		return c.info(info)
	}
	return 0
}

func (b backend) Cholesky(m offload.Matrix) (failed int, err error) {
	err = b.withLibraries(func(c *call) {
		lib, h := c.solver(m)
		a := c.matrix(m, true)
		failed = c.withWork(a,
			func(size *int32) driver.Status { return lib.PotrfSize(h, driver.Lower, a.rows, a.ptr, a.rows, size) },
			func(work driver.Ptr, size int32, info driver.Ptr) driver.Status {
				return lib.Potrf(h, driver.Lower, a.rows, a.ptr, a.rows, work, size, info)
			}) - 1
		c.download(&a.operand)
	})
	return failed, err
}

func (b backend) SolveCholesky(l, rhs offload.Matrix) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver(l)
		a, x := c.matrix(l, true), c.matrix(rhs, true)
		c.withWork(a, nil, func(_ driver.Ptr, _ int32, info driver.Ptr) driver.Status {
			return lib.Potrs(h, driver.Lower, a.rows, x.cols, a.ptr, a.rows, x.ptr, x.rows, info)
		})
		c.download(&x.operand)
	})
}

func (b backend) LU(m offload.Matrix, pivots []int32) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver(m)
		a, p := c.matrix(m, true), c.list(offload.Of(pivots))
		c.withWork(a,
			func(size *int32) driver.Status { return lib.GetrfSize(h, a.rows, a.cols, a.ptr, a.rows, size) },
			func(work driver.Ptr, _ int32, info driver.Ptr) driver.Status {
				return lib.Getrf(h, a.rows, a.cols, a.ptr, a.rows, work, p.ptr, info)
			})
		c.download(&a.operand)
		c.download(p)
	})
}

func (b backend) SolveLU(lu offload.Matrix, pivots []int32, rhs offload.Matrix, transposed bool) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver(lu)
		a, p, x, orientation := c.matrix(lu, true), c.list(offload.Of(pivots)), c.matrix(rhs, true), int32(driver.AsIs)
		if transposed {
			orientation = driver.Transposed
		}
		c.withWork(a, nil, func(_ driver.Ptr, _ int32, info driver.Ptr) driver.Status {
			return lib.Getrs(h, orientation, a.rows, x.cols, a.ptr, a.rows, p.ptr, x.ptr, x.rows, info)
		})
		c.download(&x.operand)
	})
}

func (b backend) QR(m offload.Matrix, tau offload.Array) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver(m)
		a, t := c.matrix(m, true), c.list(tau)
		c.withWork(a,
			func(size *int32) driver.Status { return lib.GeqrfSize(h, a.rows, a.cols, a.ptr, a.rows, size) },
			func(work driver.Ptr, size int32, info driver.Ptr) driver.Status {
				return lib.Geqrf(h, a.rows, a.cols, a.ptr, a.rows, t.ptr, work, size, info)
			})
		c.download(&a.operand)
		c.download(t)
	})
}

func (b backend) SolveQR(qr offload.Matrix, tau offload.Array, rhs offload.Matrix) error {
	return b.withLibraries(func(c *call) {
		lib, h := c.solver(qr)
		blas, blasHandle := c.blas(qr)
		a, t, x := c.matrix(qr, true), c.list(tau), c.matrix(rhs, true)
		c.withWork(a,
			func(size *int32) driver.Status {
				return lib.OrmqrSize(h, driver.Left, driver.Transposed, x.rows, x.cols, a.cols, a.ptr, a.rows, t.ptr, x.ptr, x.rows, size)
			},
			func(work driver.Ptr, size int32, info driver.Ptr) driver.Status {
				return lib.Ormqr(h, driver.Left, driver.Transposed, x.rows, x.cols, a.cols, a.ptr, a.rows, t.ptr, x.ptr, x.rows, work, size, info)
			})
		one := offload.Bits(1.0)
		if a.Size == 4 {
			one = offload.Bits(float32(1))
		}
		if c.err == nil {
			c.blasOK(blas.Trsm(blasHandle, driver.Left, driver.Upper, driver.AsIs, driver.NonUnit, a.cols, x.cols, scalar(one), a.ptr, a.rows, x.ptr, x.rows))
		}
		c.download(&x.operand)
	})
}
