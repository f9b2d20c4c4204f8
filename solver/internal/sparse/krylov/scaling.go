package krylov

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A scaling holds what a method needs for a matrix whose rows or columns differ
// much in size. In the plain norm of the residual the heavy rows hide the others,
// so the method runs on R·A·C, and each row is also judged by its own terms.
// All its vectors are on the host.
type scaling[T Number] struct {
	rows, cols               []float64 // the diagonals of R and C
	colsKnown                bool      // false if C is ones only because the columns cannot be seen
	greatestRow, greatestCol float64
	spread                   float64 // the greatest product of a row's and a column's scale, over the least

	x, r, b []T
	terms   []float64      // |A|·|x| + |b|
	sizes   []float64      // by which the rows are judged
	done    func(int) bool // the rows that the next cycle can leave out
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// newScaling returns the scaling with the given diagonals, where nil means ones.
func (e *engine[T]) newScaling(rows, cols []float64, colsKnown bool) *scaling[T] {
	if rows == nil {
		rows = ones(len(e.B))
	}
	if cols == nil {
		cols = ones(len(e.X))
	}
	for _, scales := range [][]float64{rows, cols} {
		for i, scale := range scales {
			scales[i] = inRange[T](scale)
		}
	}
	leastRow, greatestRow := accuracy.Range(rows)
	leastCol, greatestCol := accuracy.Range(cols)
	return &scaling[T]{
		rows: rows, cols: cols, colsKnown: colsKnown,
		greatestRow: greatestRow, greatestCol: greatestCol, spread: greatestRow / leastRow * (greatestCol / leastCol),
		b: e.download(nil, e.B), terms: e.floats.borrow(len(e.B)), sizes: e.floats.borrow(len(e.B)),
	}
}

// findScaling returns nil if A is well scaled. If it is Hermitian, R and C are equal.
func (k *system[T]) findScaling(kind structure) *scaling[T] {
	var rows, cols []float64
	switch {
	case k.WellScaled:
	case k.Matrix == nil:
		if rows = k.probeScaling(kind != general); rows != nil && kind == general {
			cols = k.probeColumns(rows)
		}
	case kind == general:
		rows, cols = k.equilibrate()
	case kind == definite:
		rows = k.scaleByDiagonal()
	default:
		rows = k.scaleIndefinite()
	}
	if kind != general {
		cols = rows
	}
	if rows == nil && cols == nil || k.err != nil {
		return nil
	}
	return k.newScaling(rows, cols, k.Matrix != nil || cols != nil)
}

// staysUnscaled reports whether the next cycle should do without s, given the Residual before the last.
// A preconditioner has already undone the units, and where coefficients jump, restarts lose
// far more in the scaled norm. So they keep to the plain one while they gain by it.
func (k *system[T]) staysUnscaled(s *scaling[T], previous float64) bool {
	const stalled = 0.999
	least, greatest := accuracy.Range(s.rows)
	return k.restarts && k.Preconditioner != nil && greatest*math.Sqrt(scalar.Epsilon[T]()) < least &&
		k.Tolerance < k.state.Residual && k.state.Residual < stalled*previous && k.state.Count < k.MaxIterations
}

// adopt has the method run on R·A·C from now on, and turns a preconditioner M into C⁻¹·M·R⁻¹.
func (k *system[T]) adopt(s *scaling[T]) {
	k.scaling, k.operand = s, k.work()
	k.rows, k.cols, k.watch.units = k.diagonal(s.rows, same), k.diagonal(s.cols, same), k.diagonal(s.cols, reciprocal)
	k.a = k.between(k.rows, k.A, k.cols)
	if k.Preconditioner != nil {
		k.preconditioner = k.between(k.watch.units, k.Preconditioner, k.diagonal(s.rows, reciprocal))
	}
}

// between returns the product with a matrix that has a diagonal one on each side.
func (k *system[T]) between(left []T, a Product[T], right []T) Product[T] {
	return func(y, x []T) error {
		k.mulEach(k.operand, x, right)
		k.apply(a, y, k.operand)
		k.mulEach(y, y, left)
		return k.err
	}
}

// eachRow calls f on the rows of the matrix, until the solve fails or is cancelled.
func (e *engine[T]) eachRow(f func(i int, columns []int32, values []T)) {
	for i := 0; i < e.Matrix.Rows && e.err == nil; i++ {
		columns := e.Matrix.Row(i)
		f(i, columns, e.Matrix.RowValues(i))
		e.err = e.call.Spend(len(columns))
	}
}

// wellScaled reports whether the largest entries of the matrix's rows are alike, and those of its columns.
func (e *engine[T]) wellScaled() bool {
	rowMax, colMax := e.floats.borrow(e.Matrix.Rows), e.floats.borrow(e.Matrix.Cols)
	clear(colMax)
	e.eachRow(func(i int, columns []int32, values []T) {
		largest := 0.0
		for at, j := range columns {
			size := scalar.Abs1(values[at])
			if size > largest {
				largest = size
			}
			if size > colMax[j] {
				colMax[j] = size
			}
		}
		rowMax[i] = largest
	})
	return e.err != nil || accuracy.Even(rowMax) && accuracy.Even(colMax)
}

// equilibrate finds the scaling of any matrix from its entries. Either side is nil if it is not needed.
func (e *engine[T]) equilibrate() (rows, cols []float64) {
	if !e.wellScaled() {
		rows, cols, e.err = accuracy.Equilibrate(e.call, csr.Magnitudes(e.Matrix))
	}
	return rows, cols
}

func (e *engine[T]) diagonalSizes() []float64 {
	sizes := e.floats.borrow(e.Matrix.Rows)
	e.eachRow(func(i int, _ []int32, _ []T) { sizes[i] = scalar.Abs1(e.Matrix.At(i, i)) })
	return sizes
}

// scaleByDiagonal returns the scaling that gives a definite matrix ones on its diagonal, or nil if that is even already.
func (e *engine[T]) scaleByDiagonal() []float64 {
	diagonal := e.diagonalSizes()
	if e.err != nil || accuracy.Even(diagonal) {
		return nil
	}
	scales := ones(len(diagonal))
	divideByRoots(scales, diagonal)
	return scales
}

// divideByRoots divides each scale by the square root of its size, if that is positive.
func divideByRoots(scales, sizes []float64) {
	for i, size := range sizes {
		if size > 0 && scalar.IsFinite(size) {
			scales[i] /= math.Sqrt(size)
		}
	}
}

// scaleIndefinite returns the scaling of a Hermitian matrix, or nil if it needs none.
// Each row in turn gets the largest scale that keeps its entries in the rows before
// it, and its diagonal, within 1 (Bunch 1971). Rows whose diagonal is a fair guide
// go first and constraints last, which is an order that does not depend on the units.
func (e *engine[T]) scaleIndefinite() []float64 {
	if e.wellScaled() {
		return nil
	}
	const fair = 4
	roots, scales := e.diagonalSizes(), make([]float64, e.Matrix.Rows)
	for i, size := range roots {
		roots[i] = math.Sqrt(size)
	}
	guides := func(i int, columns []int32, values []T) bool {
		for at, j := range columns {
			if size := scalar.Abs1(values[at]); int(j) != i && size > 0 && size <= fair*roots[i]*roots[j] {
				return true
			}
		}
		return false
	}
	for pass := range 3 {
		e.eachRow(func(i int, columns []int32, values []T) {
			if scales[i] > 0 || pass == 0 && !guides(i, columns, values) || pass == 1 && roots[i] == 0 {
				return
			}
			size := roots[i]
			for at, j := range columns {
				size = max(size, scalar.Abs1(values[at])*scales[j])
			}
			if size == 0 {
				size = math.Sqrt(csr.MaxAbs(values))
			}
			if scales[i] = 1; size > 0 {
				scales[i] = inRange[T](1 / size)
			}
		})
	}
	return scales
}

// probeScaling finds the scaling of an operator's rows from its products with random vectors,
// or returns nil if it needs none. A Hermitian one is scaled again and again, after Ruiz (2001).
func (e *engine[T]) probeScaling(symmetric bool) []float64 {
	const maxRounds = 24
	sizes := e.floats.borrow(len(e.B))
	if e.probe(sizes, e.A, nil, len(e.X), maxProbes, accuracy.Even) {
		return nil
	}
	if !symmetric {
		return groupedReciprocals(sizes)
	}
	scales := ones(len(sizes))
	for range maxRounds {
		if divideByRoots(scales, sizes); accuracy.Even(sizes) {
			break
		}
		e.probe(sizes, e.A, scales, len(e.X), maxProbes, nil)
		multiplyEach(sizes, scales)
	}
	return scales
}

// groupedReciprocals returns powers of two that bring the sizes near 1. Sizes from probes are rough, and a
// scale that followed their noise would slow the method, so all that are near a common size share its scale.
func groupedReciprocals(sizes []float64) []float64 {
	const reach = 2
	scales, counts, centres := accuracy.Reciprocals(sizes), map[int]int{}, map[int]int{}
	for _, scale := range scales {
		counts[math.Ilogb(scale)]++
	}
	commonestFirst := func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) }
	for _, centre := range slices.SortedFunc(maps.Keys(counts), commonestFirst) {
		if _, taken := centres[centre]; taken {
			continue
		}
		for exponent := centre - reach; exponent <= centre+reach; exponent++ {
			if _, taken := centres[exponent]; !taken {
				centres[exponent] = centre
			}
		}
	}
	for i, scale := range scales {
		scales[i] = math.Ldexp(1, centres[math.Ilogb(scale)])
	}
	return scales
}

// probeColumns looks for small columns in an operator whose rows have been scaled, and returns nil if
// it finds none. One product gives the mean size of a group of columns, and the groups are those of rows
// of like size: at a saddle point, a constraint's row is small where its multiplier's column is.
func (e *engine[T]) probeColumns(rows []float64) []float64 {
	const maxGroups, negligible = 16, 1.0 / 4
	groupOf := func(j int) int { return math.Ilogb(rows[j]) }
	counts := map[int]int{}
	for j := range rows {
		if counts[groupOf(j)]++; len(counts) > maxGroups {
			return nil
		}
	}
	cols, sizes, scales := make([]float64, len(rows)), e.floats.borrow(len(rows)), map[int]float64{}
	for _, group := range slices.Sorted(maps.Keys(counts)) {
		for j := range cols {
			if cols[j] = 0; groupOf(j) == group {
				cols[j] = 1
			}
		}
		e.probe(sizes, e.A, cols, len(cols), termProbes, nil)
		multiplyEach(sizes, rows)
		scales[group] = 1
		if size := micro.Norm(sizes) / math.Sqrt(float64(counts[group])); size < negligible {
			scales[group] = scalar.UnitScale(size)
		}
	}
	for j := range cols {
		cols[j] = scales[groupOf(j)]
	}
	if _, greatest := accuracy.Range(cols); greatest == 1 {
		return nil
	}
	return cols
}

func multiplyEach(v, factors []float64) {
	for i, factor := range factors {
		v[i] *= factor
	}
}

// maxProbes is enough that no row of a million looks small by chance.
const maxProbes = 8

// probe sets sizes to the largest magnitudes in the products of a with some random vectors, which
// have n elements, times any weights. It stops early, and returns true, once enough accepts them.
func (e *engine[T]) probe(sizes []float64, a Product[T], weights []float64, n, count int, enough func([]float64) bool) bool {
	work := NewHost[T](e.call)
	defer work.Release()
	operand, product := work.borrow(n), work.borrow(len(sizes))
	clear(sizes)
	for seed := range uint64(count) {
		csr.FillRandom(operand, seed)
		for j, weight := range weights {
			operand[j] *= scalar.FromFloat[T](weight)
		}
		if e.applyOnHost(a, product, operand); e.err != nil {
			return true
		}
		for i, v := range product {
			sizes[i] = max(sizes[i], scalar.Abs1(v))
		}
		if enough != nil && enough(sizes) {
			return true
		}
	}
	return false
}
