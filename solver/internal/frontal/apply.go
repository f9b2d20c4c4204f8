package frontal

import (
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
	"github.com/godpp/godpp/solver/internal/micro"
)

// SolveTall sets x = A⁺·b. x may start where b does. If the rank is not full,
// rt is the factorization of (R·Pᵀ)ᵀ, and otherwise nil.
func (f *QR[T]) SolveTall(p policy.Policy, x, b []T, rt *QR[T]) error {
	c := policy.Borrow[T](p, f.Rank)
	defer c.Return()
	if err := f.project(p, c.Data, b); err != nil {
		return err
	}
	if rt != nil {
		return rt.SolveWide(p, x, c.Data, nil)
	}
	return f.solveR(p, x, c.Data)
}

// SolveWide is SolveTall for x = (Aᵀ)⁺·b.
func (f *QR[T]) SolveWide(p policy.Policy, x, b []T, rt *QR[T]) (err error) {
	c := policy.Borrow[T](p, f.Rank)
	defer c.Return()
	if rt != nil {
		err = rt.SolveTall(p, c.Data, b, nil)
	} else {
		err = f.solveRTransposed(p, c.Data, b)
	}
	if err != nil {
		return err
	}
	return f.expand(p, x, c.Data)
}

// project sets c, of length Rank, to the leading part of Qᵀ·b.
func (f *QR[T]) project(p policy.Policy, c, b []T) error {
	loan := policy.Borrow[T](p, f.rows+f.maxHeight)
	defer loan.Return()
	y, buffer := loan.Data[:f.rows], loan.Data[f.rows:]
	copy(y, b)
	c = c[len(gather(c, b, f.head.rows)):]
	poll := csr.NewPoller(p)
	for k := range f.fronts {
		t := &f.fronts[k]
		z, vectors := gather(buffer, y, t.slots), t.vectors
		for g, h := range t.reflectors {
			h.apply(z[g:], vectors)
			vectors = vectors[h.length:]
		}
		scatter(y, t.slots, z)
		c = c[copy(c, z[:t.rank]):]
		if err := poll.Spend(len(t.vectors)); err != nil {
			return err
		}
	}
	return nil
}

// expand sets x to Q·c, where c has length Rank and is continued with zeros.
func (f *QR[T]) expand(p policy.Policy, x, c []T) error {
	loan := policy.Borrow[T](p, f.maxHeight)
	defer loan.Return()
	clear(x)
	scatter(x, f.head.rows, c)
	poll := csr.NewPoller(p)
	for k := len(f.fronts) - 1; k >= 0; k-- {
		t := &f.fronts[k]
		z, end := gather(loan.Data, x, t.slots), len(t.vectors)
		c = c[:len(c)-copy(z, c[len(c)-t.rank:])]
		for g, h := range slices.Backward(t.reflectors) {
			end -= int(h.length)
			h.apply(z[g:], t.vectors[end:])
		}
		scatter(x, t.slots, z)
		if err := poll.Spend(len(t.vectors)); err != nil {
			return err
		}
	}
	return nil
}

func (h reflector[T]) apply(z, vector []T) {
	if z = z[:h.length]; h.tau != 0 {
		micro.AddScaled(z, -h.tau*micro.Dot(z, vector), vector)
	}
}

func gather[T any](buffer, src []T, index []int32) []T {
	for k, i := range index {
		buffer[k] = src[i]
	}
	return buffer[:len(index)]
}

func scatter[T any](dst []T, index []int32, src []T) {
	for k, i := range index {
		dst[i] = src[k]
	}
}

// solveR sets x to P·R⁻¹·c, and spoils c. The rank must be full.
func (f *QR[T]) solveR(p policy.Policy, x, c []T) error {
	loan := policy.Borrow[T](p, f.maxHeight)
	defer loan.Return()
	poll, rest := csr.NewPoller(p), c[f.first.Rows:]
	for k := len(f.fronts) - 1; k >= 0; k-- {
		t, columns := &f.fronts[k], f.Rows.Row(k)
		z, end := gather(loan.Data, rest, columns), len(t.r)
		for g := t.rank - 1; g >= 0; g-- {
			row := t.r[end-(len(z)-g) : end]
			z[g], end = (z[g]-micro.Dot(row[1:], z[g+1:]))/row[0], end-len(row)
		}
		scatter(rest, columns[:t.rank], z)
		if err := poll.Spend(len(t.r)); err != nil {
			return err
		}
	}
	for k := f.first.Rows - 1; k >= 0; k-- {
		v := c[k]
		c[k] = 0 // which leaves the diagonal out of the product
		c[k] = (v - csr.Dot(&f.first, k, c)) / f.first.RowValues(k)[0]
	}
	scatter(x, f.Order, c)
	return nil
}

// solveRTransposed sets c to R⁻ᵀ·Pᵀ·b. The rank must be full.
func (f *QR[T]) solveRTransposed(p policy.Policy, c, b []T) error {
	loan := policy.Borrow[T](p, f.maxHeight)
	defer loan.Return()
	gather(c, b, f.Order)
	for k := range f.first.Rows {
		row := f.first.RowValues(k)
		c[k] /= row[0]
		for at, j := range f.first.Row(k)[1:] {
			c[j] -= row[at+1] * c[k]
		}
	}
	poll, rest := csr.NewPoller(p), c[f.first.Rows:]
	for k := range f.fronts {
		t, columns := &f.fronts[k], f.Rows.Row(k)
		z, r := gather(loan.Data, rest, columns), t.r
		for g := range t.rank {
			z[g] /= r[0]
			micro.AddScaled(z[g+1:], -z[g], r[1:])
			r = r[len(z)-g:]
		}
		scatter(rest, columns, z)
		if err := poll.Spend(len(t.r)); err != nil {
			return err
		}
	}
	return nil
}

// RTransposed returns the transpose of R, without the entries that are zero.
// With unpermuted, its rows are in the order of A's columns.
func (f *QR[T]) RTransposed(unpermuted bool) csr.Matrix[T] {
	m := csr.Empty[T](len(f.Order), int(f.Entries))
	for k := range f.first.Rows {
		csr.AppendRow(&m, f.first.Row(k), f.first.RowValues(k))
	}
	fromFronts := len(m.Idx)
	for k := range f.fronts {
		t := &f.fronts[k]
		r := t.r
		for _, h := range t.reflectors[:t.rank] {
			columns := f.Rows.Row(k)[h.column:]
			csr.AppendRow(&m, columns, r)
			r = r[len(columns):]
		}
	}
	for at := range m.Idx {
		if at >= fromFronts {
			m.Idx[at] += int32(f.first.Rows)
		}
		if unpermuted {
			m.Idx[at] = f.Order[m.Idx[at]]
		}
	}
	return csr.Transpose(&m)
}

// Dependent returns the columns of A that have no row in R.
func (f *QR[T]) Dependent() (columns []int32) {
	for k := range f.fronts {
		live := f.fronts[k].reflectors
		for j, column := range f.frontOrder[f.First[k]:f.First[k+1]] {
			if len(live) > 0 && int(live[0].column) == j {
				live = live[1:]
			} else {
				columns = append(columns, column)
			}
		}
	}
	return columns
}
