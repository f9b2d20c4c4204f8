package multifrontal

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A panel is some consecutive pivots of one front. Its values are the diagonal, the
// columns of L, and then the rows of U, or if the matrix is symmetric, D's subdiagonal.
type panel[T scalar.Number] struct {
	rows, cols []int32 // the pivots' variables, and then those that they update
	values     []T
	width      int
}

func (p *panel[T]) diagonal() []T    { return p.values[:p.width] }
func (p *panel[T]) subdiagonal() []T { return p.values[len(p.values)-p.width:] }

// triangle returns the panel's columns of L, or rows of U.
func (p *panel[T]) triangle(upper bool) triangle[T] {
	t := triangle[T]{index: p.rows, values: p.values[p.width:], width: p.width}
	if upper {
		t.index, t.values, t.diagonal = p.cols, t.values[triangleSize(p.width, len(p.rows)):], p.diagonal()
	}
	return t
}

// A triangle has a vector for each pivot, from past the diagonal on. The parts within the
// pivots come first, end to end, and then the parts beyond them, as a matrix.
type triangle[T scalar.Number] struct {
	index    []int32
	values   []T
	diagonal []T // nil for ones
	width    int
}

func (t *triangle[T]) within(i int) []T { return t.values[i*(2*t.width-i-1)/2:][:t.width-i-1] }

func (t *triangle[T]) rectangle() []T { return t.values[t.width*(t.width-1)/2:] }

func (t *triangle[T]) beyond(i int) []T {
	rest := len(t.index) - t.width
	return t.rectangle()[i*rest:][:rest]
}

// longVector is the length from which a vector call beats a loop.
const longVector = 16

// forward takes the triangle's step in a substitution by columns. z holds the elements at t.index.
func (t *triangle[T]) forward(z []T) {
	own, values := z[:t.width], t.values
	for i, v := range own {
		if t.diagonal != nil {
			v /= t.diagonal[i]
			own[i] = v
		}
		later := own[i+1:]
		if len(later) >= longVector {
			micro.AddScaled(later, -v, values)
		} else {
			for j, l := range values[:len(later)] {
				later[j] -= v * l
			}
		}
		values = values[len(later):]
	}
	micro.AddRows(z[t.width:], -1, values, len(z)-t.width, own)
}

// backward takes its step in a substitution by rows. z holds the right-hand side for the pivots, and then the solution beyond them.
func (t *triangle[T]) backward(z []T) {
	own, end := z[:t.width], t.width*(t.width-1)/2
	micro.DotRows(own, -1, t.values[end:], len(z)-t.width, z[t.width:])
	for i := len(own) - 1; i >= 0; i-- {
		v, later := own[i], own[i+1:]
		end -= len(later)
		if len(later) >= longVector {
			v -= micro.Dot(later, t.values[end:])
		} else {
			for j, u := range slices.Backward(t.values[end:][:len(later)]) {
				v -= u * later[j]
			}
		}
		if t.diagonal != nil {
			v /= t.diagonal[i]
		}
		own[i] = v
	}
}

// Solve sets x to the solution of A·x = b. x may be b.
func (f *Factors[T]) Solve(c call.Call, x, b []T) error { return f.solve(&c, x, b, false) }

// SolveTransposed sets x to the solution of Aᵀ·x = b. x may be b.
func (f *Factors[T]) SolveTransposed(c call.Call, x, b []T) error { return f.solve(&c, x, b, true) }

func (f *Factors[T]) solve(c *call.Call, x, b []T, transposed bool) error {
	n := len(b)
	loan := call.Borrow[T](c, 2*n+f.size.maxOrder)
	defer loan.Return()
	y, solution, buffer := loan.Data[:n], loan.Data[n:2*n], loan.Data[2*n:]
	equations, unknowns, before, after := f.rowOrder, f.colOrder, f.rowScale, f.colScale
	if transposed {
		equations, unknowns, before, after = unknowns, equations, after, before
	}
	gather(y, b, equations)
	micro.ScaleEach(y, before)
	var err error
	if f.symmetry == Unsymmetric {
		err = f.solveBlocks(c, solution, y, buffer, transposed)
	} else {
		solution, err = y, f.solveSymmetric(c, y, buffer, transposed)
	}
	if err != nil {
		return err
	}
	micro.ScaleEach(solution, after)
	scatter(x, unknowns, solution)
	return nil
}

// solveBlocks solves the scaled system with L·U + above, or its transpose. It overwrites the right-hand side y.
func (f *Factors[T]) solveBlocks(c *call.Call, x, y, buffer []T, transposed bool) error {
	for k := range f.blocks {
		if !transposed {
			k = len(f.blocks) - 1 - k
		}
		start, end := block{}, f.blocks[k]
		if k > 0 {
			start = f.blocks[k-1]
		}
		linked := min(end.variables, f.above.Rows)
		for v := start.variables; v < linked && !transposed; v++ {
			y[v] -= csr.Dot(&f.above, v, x)
		}
		if err := substitute(c, f.panels[start.panels:end.panels], x, y, buffer, transposed); err != nil {
			return err
		}
		for v := start.variables; v < linked && transposed; v++ {
			values := f.above.RowValues(v)
			for at, u := range f.above.Row(v) {
				y[u] -= values[at] * x[v]
			}
		}
	}
	return nil
}

// substitute solves with the panels' L and then U, or with Uᵀ and then Lᵀ.
func substitute[T scalar.Number](c *call.Call, panels []panel[T], x, y, buffer []T, transposed bool) error {
	for k := range panels {
		t := panels[k].triangle(transposed)
		z := buffer[:len(t.index)]
		gather(z, y, t.index)
		t.forward(z)
		scatter(y, t.index, z)
		if err := c.Spend(t.width * len(z)); err != nil {
			return err
		}
	}
	for k := len(panels) - 1; k >= 0; k-- {
		p := &panels[k]
		t, equations := p.triangle(!transposed), p.rows
		if transposed {
			equations = p.cols
		}
		if err := t.solveBack(c, x, y, equations, buffer); err != nil {
			return err
		}
	}
	return nil
}

// solveBack sets the pivots' unknowns in x, from their equations in y and the later unknowns.
func (t *triangle[T]) solveBack(c *call.Call, x, y []T, equations []int32, buffer []T) error {
	z := buffer[:len(t.index)]
	gather(z, y, equations[:t.width])
	gather(z[t.width:], x, t.index[t.width:])
	t.backward(z)
	scatter(x, t.index[:t.width], z)
	return c.Spend(t.width * len(z))
}

// solveSymmetric solves the scaled system in place. The transpose of a Hermitian matrix is its conjugate.
func (f *Factors[T]) solveSymmetric(c *call.Call, y, buffer []T, transposed bool) error {
	conjugates := f.symmetry == Hermitian
	if conjugates && transposed {
		micro.Conjugate(y)
	}
	for k := range f.panels {
		p := &f.panels[k]
		t, z := p.triangle(false), buffer[:len(p.rows)]
		gather(z, y, t.index)
		t.forward(z)
		p.divideByD(z, f.symmetry)
		scatter(y, t.index, z)
		if err := c.Spend(t.width * len(z)); err != nil {
			return err
		}
	}
	if conjugates {
		micro.Conjugate(y)
	}
	for k := len(f.panels) - 1; k >= 0; k-- {
		t := f.panels[k].triangle(false)
		if err := t.solveBack(c, y, y, t.index, buffer); err != nil {
			return err
		}
	}
	if conjugates && !transposed {
		micro.Conjugate(y)
	}
	return nil
}

func (p *panel[T]) divideByD(z []T, symmetry Symmetry) {
	diagonal, subdiagonal := p.diagonal(), p.subdiagonal()
	for i := 0; i < len(diagonal); i++ {
		below := subdiagonal[i]
		if below == 0 {
			z[i] /= diagonal[i]
			continue
		}
		inverse, _ := invertPair(diagonal[i], below, mirror(symmetry, below), diagonal[i+1])
		z[i], z[i+1] = inverse[0][0]*z[i]+inverse[0][1]*z[i+1], inverse[1][0]*z[i]+inverse[1][1]*z[i+1]
		i++
	}
}
