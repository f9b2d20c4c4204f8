package cuda

import (
	"math"
	"math/bits"
	"runtime"
	"weak"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// A pattern is the offsets and columns of a sparse matrix, or of its transpose, kept on the card for as long as the originals live.
type pattern struct {
	keepsake
	// These lie in the keepsake. Their ptr is from its start.
	columns, places operand   // for a transpose, places has the index of each entry's value
	levels          []operand // from splitRows
	offsets         operand   // of the rows as they are
}

type patternKey struct {
	offsets    weak.Pointer[int]
	columns    weak.Pointer[int32]
	transposed bool
}

func (r *keeper) pattern(a backend.CSR, transposed bool) *pattern {
	key := patternKey{offsets: weak.Make(&a.Offsets[0]), transposed: transposed}
	if len(a.Columns) > 0 {
		key.columns = weak.Make(&a.Columns[0])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.patterns == nil {
		r.patterns = map[patternKey]*pattern{}
	}
	if r.patterns[key] == nil {
		p := &pattern{keepsake: keepsake{isCopy: true, isWanted: func() bool { return key.offsets.Value() != nil }}}
		r.patterns[key] = p
		runtime.AddCleanup(&a.Offsets[0], func(key patternKey) {
			p.Free()
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.patterns, key)
		}, key)
	}
	return r.patterns[key]
}

// transposePattern returns the pattern of the transpose, and where each of its entries is in a.
func transposePattern(a backend.CSR) (offsets []int, columns []int32, places []int) {
	offsets, columns, places = make([]int, a.Cols+2), make([]int32, len(a.Columns)), make([]int, len(a.Columns))
	for _, j := range a.Columns {
		offsets[j+2]++
	}
	for j := range a.Cols {
		offsets[j+2] += offsets[j+1]
	}
	for i := range a.Rows() {
		for at := a.Offsets[i]; at < a.Offsets[i+1]; at++ {
			next := &offsets[a.Columns[at]+1]
			columns[*next], places[*next] = int32(i), at
			*next++
		}
	}
	return offsets[:a.Cols+1], columns, places
}

// upload puts p, which is locked, on the call's card.
func (p *pattern) upload(c *call, a backend.CSR, transposed bool) {
	offsets, columns, places := a.Offsets, a.Columns, []int(nil)
	if transposed {
		offsets, columns, places = transposePattern(a)
	}
	var arrays []operand
	p.bytes, p.levels = 0, nil
	place := func(o operand) operand {
		o.ptr, p.bytes = driver.Ptr(p.bytes), p.bytes+(o.bytes()+255)&^255
		arrays = append(arrays, o)
		return operand{Array: backend.Array{Elem: o.Elem, Len: o.Len}, ptr: o.ptr}
	}
	p.columns, p.places, p.offsets = place(host(columns)), place(host(places)), place(host(offsets))
	if levels := splitRows(offsets); len(levels) == 1 {
		p.levels = []operand{p.offsets}
	} else {
		for _, level := range levels {
			p.levels = append(p.levels, place(host(level)))
		}
	}
	if !p.enter(c) {
		return
	}
	for _, o := range arrays {
		o.ptr += p.block.ptr
		c.upload(&o)
	}
	if c.drain(); c.err != nil {
		p.leave()
	}
}

// A sparseMatrix is on the card, for one call.
type sparseMatrix struct {
	offsets, columns, places, values operand
	levels                           []operand
}

// withMatrix makes one call with a, or with the pattern of its transpose.
func (b session) withMatrix(a backend.CSR, transposed bool, f func(c *call, m sparseMatrix)) error {
	defer runtime.KeepAlive(a.Offsets)
	return b.run(func(c *call) {
		p, values := c.kept.pattern(a, transposed), c.use(a.Values)
		m, ready := p.open(c, a, transposed)
		if !ready {
			return
		}
		defer p.release()
		defer c.drain()
		c.fetch(&values)
		m.values = values
		f(c, m)
	})
}

func (p *pattern) open(c *call, a backend.CSR, transposed bool) (m sparseMatrix, ready bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gpu == nil && c.err == nil {
		p.upload(c, a, transposed)
	}
	if c.err != nil {
		return m, false
	}
	p.users++
	placed := func(o operand) operand {
		o.ptr += p.block.ptr
		return o
	}
	m.offsets, m.columns, m.places = placed(p.offsets), placed(p.columns), placed(p.places)
	for _, level := range p.levels {
		m.levels = append(m.levels, placed(level))
	}
	return m, true
}

func (b session) MulVec(y backend.Array, a backend.CSR, x backend.Array, transposed bool) error {
	return b.withMatrix(a, transposed, func(c *call, m sparseMatrix) {
		if transposed {
			m.values = byPrecision(y.Elem, reordered[float32], reordered[float64])(c, m.values, m.places)
		}
		c.mulVec(c.use(y), m.levels, m.columns, m.values, c.use(x))
	})
}

// reordered returns the values at the given places.
func reordered[T gokernel.Float](c *call, values, places operand) operand {
	dst := c.scratchFor(values.Elem, values.Len)
	c.launchGo(dst.Len, gokernel.Few, &gokernel.CombineVectors[T]{Y: view[T](c, dst), X: view[T](c, values), Index: view[int](c, places), Alpha: 1})
	return dst
}

func (b session) MulDense(y backend.Array, a backend.CSR, x backend.Array, width, yStride, xStride int) error {
	return b.withMatrix(a, false, func(c *call, m sparseMatrix) {
		byPrecision(y.Elem, mulDense[float32], mulDense[float64])(c, c.use(y), m, c.use(x), width, yStride, xStride)
	})
}

func mulDense[T gokernel.Float](c *call, out operand, m sparseMatrix, in operand, width, yStride, xStride int) {
	c.fetch(&in)
	c.reserve(&out)
	k := gokernel.MulRows[T]{X: view[T](c, in), XStride: xStride, Width: width, Values: view[T](c, m.values), Columns: view[int32](c, m.columns)}
	for i, offsets := range m.levels {
		rows := offsets.Len - 1
		if k.Offsets, k.Y, k.YStride = view[int](c, offsets), view[T](c, out), yStride; i < len(m.levels)-1 {
			k.Y, k.YStride = view[T](c, c.scratchFor(out.Elem, rows*width)), width
		}
		c.launchBlocks(ceilDiv(rows*width, gokernel.Threads), &k)
		k.X, k.XStride, k.Values = k.Y, width, nil
	}
	c.download(&out)
}

func (b session) Survey(a backend.CSR, diagonal backend.Array) (s backend.Survey, err error) {
	err = b.withMatrix(a, false, func(c *call, m sparseMatrix) {
		s = byPrecision(a.Values.Elem, survey[float32], survey[float64])(c, m, c.use(diagonal))
	})
	return s, err
}

func survey[T gokernel.Float](c *call, m sparseMatrix, out operand) (s backend.Survey) {
	n := m.offsets.Len - 1
	entries, sizes, results := c.zeros(n*m.values.Size), c.zeros(3*8*n), c.zeros(7*8)
	logLanes := logLanesFor(n, m.values.Len)
	if len(m.levels) > 1 { // some row is long
		logLanes = bits.Len(device.WarpSize - 1)
	}
	c.launchBlocks(ceilDiv(n<<logLanes, gokernel.Threads), &gokernel.SurveySparse[T]{
		Findings: slice[uint32](results, 1), Sizes: slice[uint64](sizes, 3*n), Diagonal: slice[T](entries, n), LogLanes: uint32(logLanes),
		Values: view[T](c, m.values), Offsets: view[int](c, m.offsets), Columns: view[int32](c, m.columns),
	})
	for k := range 3 {
		c.launchBlocks(c.blocksFor(n), &gokernel.SizeRange{Ends: slice[uint64](results+driver.Ptr(8+16*k), 2), Sizes: slice[uint64](sizes+driver.Ptr(8*n*k), n)})
	}
	found := make([]uint64, 7)
	c.receive(backend.Of(found), results)
	spread := func(k int) float64 {
		if found[2+2*k] == 0 {
			return 1
		}
		return math.Float64frombits(found[2+2*k]) / math.Float64frombits(^found[1+2*k])
	}
	s = backend.Survey{
		Finite: found[0]&gokernel.NotFinite == 0, Symmetric: found[0]&gokernel.NotSymmetric == 0,
		RowSpread: spread(0), ColSpread: spread(1), DiagonalSpread: spread(2),
	}
	if out.Len > 0 {
		c.transfer(out, operand{Array: backend.Array{Elem: out.Elem, Len: n}, ptr: entries})
	}
	return s
}

// row returns n floats on the card as a matrix.
func row(p driver.Ptr, size, n int) backend.Matrix {
	return backend.Matrix{Address: uintptr(p), Size: size, Rows: 1, Cols: n, RowStride: n, ColStride: 1}
}

func (b session) CombineVectors(operation backend.Operation, y backend.Array, beta, alpha float64, x, z backend.Array) (float64, error) {
	return returning(b.do, b.fn, func(c *call) float64 {
		return byPrecision(y.Elem, combineVectors[float32], combineVectors[float64])(c, operation, c.use(y), beta, alpha, c.use(x), c.use(z))
	})
}

func combineVectors[T gokernel.Float](c *call, operation backend.Operation, out operand, beta, alpha float64, first, second operand) float64 {
	c.fetch(&first, &second)
	if c.reserve(&out); operation == backend.Dot || beta != 0 {
		c.upload(&out)
	}
	blocks := ceilDiv(out.Len, gokernel.Few*gokernel.Threads)
	k := gokernel.CombineVectors[T]{Y: view[T](c, out), X: view[T](c, first), Z: view[T](c, second), Beta: beta, Alpha: alpha, Operation: operation}
	if operation == backend.Dot || operation == backend.UpdateSquare {
		k.Sums = slice[float64](c.borrow(8*blocks), blocks)
	}
	if c.launchBlocks(blocks, &k); operation != backend.Dot {
		c.download(&out)
	}
	if len(k.Sums) == 0 {
		return 0
	}
	measureInto[float64](c, c.resultPtr(), row(driver.Ptr(raw.Address(k.Sums)), 8, blocks), backend.Measuring{Norm: backend.Total})
	return math.Float64frombits(c.result())
}
