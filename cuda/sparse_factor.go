package cuda

import (
	"math"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
)

// sparseFactors are those of cuSOLVER's sparse API, with a handle of their own.
type sparseFactors struct {
	*sparseState
	session session
	owner   *owner
}

// sparseState is what their owner releases.
type sparseState struct {
	isQR                    bool
	bytes                   int64
	lib                     *driver.SparseSolver
	handle, layout, factors driver.Handle
	blocks                  []*block // the matrix and the workspace, which the factors may refer to
	work                    driver.Ptr
}

func (b session) FactorSparse(method backend.Method, a backend.CSR, floor float64) (_ backend.SparseFactors, brokeDown bool, err error) {
	f := &sparseFactors{session: b}
	err = b.run(func(c *call) {
		if len(a.Columns) > math.MaxInt32 {
			c.require(backend.Unsupported(c.fn, "the matrix has %d entries, and cuSOLVER's limit is 2^31-1: use policy.Par", len(a.Columns)))
		}
		lib, err := loadSparseSolver()
		if !c.require(named(c.fn, err)) {
			return
		}
		g, state := c.GPU, &sparseState{lib: lib, isQR: method == backend.QR}
		if f.sparseState, f.owner = state, g.own(func() { state.release(g) }); c.hold("the factors", f.owner) {
			defer c.drain()
			brokeDown = state.factor(c, a, floor)
		}
	})
	if err != nil {
		f.Free()
		return nil, false, err
	}
	return f, brokeDown, nil
}

// take returns memory that lasts as long as the factors, with a copy of contents at its start.
func (s *sparseState) take(c *call, bytes int, contents backend.Array) driver.Ptr {
	if c.err != nil {
		return 0
	}
	b, err := c.memory.take(bytes, c.queue)
	if !c.require(named(c.fn, err)) {
		return 0
	}
	s.blocks = append(s.blocks, b)
	c.upload(&operand{Array: contents, onHost: true, ptr: b.ptr})
	return b.ptr
}

func (s *sparseState) factor(c *call, a backend.CSR, floor float64) (brokeDown bool) {
	narrow := make([]int32, len(a.Offsets))
	for i, offset := range a.Offsets {
		narrow[i] = int32(offset)
	}
	put := func(a backend.Array) driver.Ptr { return s.take(c, len(a.Bytes), a) }
	lib, offsets, columns, values := s.lib, put(backend.Of(narrow)), put(backend.Of(a.Columns)), put(a.Values)
	// The library allocates for itself. ok does not run a step once the call has failed or is cancelled.
	ok := func(step func() driver.Status) {
		if c.require(c.ctx.Err()) {
			c.solverOK(retryAfterTrim(c.GPU, step))
		}
	}
	ok(func() driver.Status { return lib.Create(&s.handle) })
	ok(func() driver.Status { return lib.SetStream(s.handle, c.queue.handle) })
	ok(func() driver.Status { return lib.CreateLayout(&s.layout) })

	h, m, n, entries, column := s.handle, int32(a.Rows()), int32(a.Cols), int32(len(a.Columns)), int32(-1)
	var factorBytes, workBytes uint64
	if s.isQR {
		ok(func() driver.Status { return lib.CreateQR(&s.factors) })
		ok(func() driver.Status { return lib.AnalyzeQR(h, m, n, entries, s.layout, offsets, columns, s.factors) })
		ok(func() driver.Status {
			return lib.QRSize(h, m, n, entries, s.layout, values, offsets, columns, s.factors, &factorBytes, &workBytes)
		})
		s.work = s.take(c, int(workBytes), backend.Array{})
		ok(func() driver.Status {
			return lib.LoadQR(h, m, n, entries, s.layout, values, offsets, columns, 0, s.factors)
		})
		ok(func() driver.Status { return lib.FactorQR(h, m, n, entries, 0, 0, s.factors, s.work) })
		ok(func() driver.Status { return lib.QRZero(h, s.factors, floor, &column) })
	} else {
		ok(func() driver.Status { return lib.CreateCholesky(&s.factors) })
		ok(func() driver.Status { return lib.AnalyzeCholesky(h, n, entries, s.layout, offsets, columns, s.factors) })
		ok(func() driver.Status {
			return lib.CholeskySize(h, n, entries, s.layout, values, offsets, columns, s.factors, &factorBytes, &workBytes)
		})
		s.work = s.take(c, int(workBytes), backend.Array{})
		ok(func() driver.Status {
			return lib.FactorCholesky(h, n, entries, s.layout, values, offsets, columns, s.factors, s.work)
		})
		ok(func() driver.Status { return lib.CholeskyZero(h, s.factors, floor, &column) })
	}
	s.bytes = int64(factorBytes)
	return column >= 0 // its place is of no use: it can lie past the last column
}

func (s *sparseState) release(g *GPU) {
	if s.factors != 0 && s.isQR {
		s.lib.DestroyQR(s.factors)
	} else if s.factors != 0 {
		s.lib.DestroyCholesky(s.factors)
	}
	if s.layout != 0 {
		s.lib.DestroyLayout(s.layout)
	}
	if s.handle != 0 {
		s.lib.Destroy(s.handle)
	}
	for _, b := range s.blocks {
		g.memory.put(b, nil)
	}
}

func (f *sparseFactors) Solve(x, b []float64) error {
	return f.session.run(func(c *call) {
		c.hold("the factors", f.owner)
		from, to := c.send(backend.Of(b)), c.borrow(8*len(b))
		defer c.drain()
		switch {
		case c.err != nil || !c.solverOK(f.lib.SetStream(f.handle, c.queue.handle)):
		case f.isQR:
			c.solverOK(f.lib.SolveQR(f.handle, int32(len(b)), int32(len(x)), from, to, f.factors, f.work))
		default:
			c.solverOK(f.lib.SolveCholesky(f.handle, int32(len(x)), from, to, f.factors, f.work))
		}
		c.receive(backend.Of(x), to)
	})
}

func (f *sparseFactors) Bytes() int64 { return f.bytes }

func (f *sparseFactors) Free() { _ = f.owner.free(f.session.fn) } // after a fault, every later call reports that
