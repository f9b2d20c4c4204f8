package supernodal

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Solve sets x to the solution of A·x = b. x may be b.
func (f *Factors[T]) Solve(c call.Call, x, b []T) error {
	loan := call.Borrow[T](&c, len(b)+f.maxHeight)
	defer loan.Return()
	y, buffer := loan.Data[:len(b)], loan.Data[len(b):]
	for k, i := range f.Order {
		y[k] = scalar.Conj(b[i]) // since forward solves with Uᵀ
	}
	for k := range f.Len() {
		t := f.panel(k)
		t.forward(y, buffer)
		if err := c.Spend(len(t.values)); err != nil {
			return err
		}
	}
	micro.Conjugate(y)
	for k := f.Len() - 1; k >= 0; k-- {
		t := f.panel(k)
		t.backward(y, buffer)
		if err := c.Spend(len(t.values)); err != nil {
			return err
		}
	}
	for k, i := range f.Order {
		x[i] = y[k]
	}
	return nil
}

// forward takes the panel's step in solving Uᵀ·z = y.
func (t *panel[T]) forward(y, buffer []T) {
	height, own, below := len(t.rows), y[t.first:][:t.width], t.rows[t.width:]
	for i := range own {
		row := t.values[i*height:][:len(own)]
		v := own[i] / row[i]
		own[i] = v
		for j := i + 1; j < len(own); j++ {
			own[j] -= v * row[j]
		}
	}
	if len(below) == 0 {
		return
	}
	sums := buffer[:len(below)]
	clear(sums)
	micro.AddRows(sums, 1, t.values[t.width:], height, own)
	for j, row := range below {
		y[row] -= sums[j]
	}
}

// backward takes the panel's step in solving U·z = y.
func (t *panel[T]) backward(y, buffer []T) {
	height, own, below := len(t.rows), y[t.first:][:t.width], t.rows[t.width:]
	if len(below) > 0 {
		known := buffer[:len(below)]
		for j, row := range below {
			known[j] = y[row]
		}
		micro.DotRows(own, -1, t.values[t.width:], height, known)
	}
	for i := len(own) - 1; i >= 0; i-- {
		row, v := t.values[i*height:][:len(own)], own[i]
		for j := len(own) - 1; j > i; j-- {
			v -= row[j] * own[j]
		}
		own[i] = v / row[i]
	}
}

// LogDet returns the logarithm of A's determinant.
func (f *Factors[T]) LogDet() (sum float64) {
	for k := range f.Len() {
		t := f.panel(k)
		for i := range t.width {
			sum += math.Log(scalar.Real(t.values[i*len(t.rows)+i]))
		}
	}
	return 2 * sum
}

// Upper returns U, without the entries that are zero.
func (f *Factors[T]) Upper() csr.Matrix[T] {
	u := csr.Empty[T](len(f.Order), int(f.Stored))
	for k := range f.Len() {
		t := f.panel(k)
		for i := range t.width {
			csr.AppendRow(&u, t.rows[i:], t.values[i*len(t.rows)+i:])
		}
	}
	return u
}
