package frontal

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// SolveTall sets x = A⁺·b. x may start where b does.
func (f *QR[T]) SolveTall(c call.Call, x, b []T) error {
	loan := call.Borrow[T](&c, f.Rank+len(f.Order))
	defer loan.Return()
	head, y := loan.Data[:f.Rank], loan.Data[f.Rank:]
	if err := f.project(&c, head, b); err != nil {
		return err
	}
	switch {
	case f.second != nil:
		return f.second.SolveWide(c, x, head)
	case f.null != nil:
		clear(y)
		scatter(y, f.pivots, head)
	default:
		y = head
	}
	if err := f.substitute(&c, y); err != nil {
		return err
	}
	removeSpan(y, f.null)
	scatter(x, f.Order, y)
	return nil
}

// SolveWide is SolveTall for x = (Aᵀ)⁺·b.
func (f *QR[T]) SolveWide(c call.Call, x, b []T) (err error) {
	loan := call.Borrow[T](&c, len(f.Order))
	defer loan.Return()
	y := loan.Data
	if f.second != nil {
		err = f.second.SolveTall(c, y[:f.Rank], b)
	} else {
		micro.Conjugate(gather(y, b, f.Order))
		removeSpan(y, f.null)
		micro.Conjugate(y)
		err = f.substituteTransposed(&c, y)
		gather(y, y, f.pivots)
	}
	if err != nil {
		return err
	}
	micro.Conjugate(y[:f.Rank])
	defer micro.Conjugate(x)
	return f.expand(&c, x, y[:f.Rank])
}

// project sets head, of length Rank, to the leading part of Qᴴ·b.
func (f *QR[T]) project(c *call.Call, head, b []T) error {
	loan := call.Borrow[T](c, f.rows+f.maxHeight)
	defer loan.Return()
	y, buffer := loan.Data[:f.rows], loan.Data[f.rows:]
	copy(y, b)
	head = head[len(gather(head, b, f.head.rows)):]
	for k := range f.fronts {
		t := &f.fronts[k]
		z, vectors := gather(buffer, y, t.slots), t.vectors
		for g, h := range t.reflectors {
			h.exchange(z[g:])
			h.apply(z[g:], vectors)
			vectors = vectors[h.length:]
		}
		scatter(y, t.slots, z)
		head = head[copy(head, z[:t.rank]):]
		if err := c.Spend(len(t.vectors)); err != nil {
			return err
		}
	}
	return nil
}

// expand sets x to Q·head, where head has length Rank and is continued with zeros.
func (f *QR[T]) expand(c *call.Call, x, head []T) error {
	loan := call.Borrow[T](c, f.maxHeight)
	defer loan.Return()
	clear(x)
	scatter(x, f.head.rows, head)
	for k := len(f.fronts) - 1; k >= 0; k-- {
		t := &f.fronts[k]
		z, end := gather(loan.Data, x, t.slots), len(t.vectors)
		head = head[:len(head)-copy(z, head[len(head)-t.rank:])]
		for g, h := range slices.Backward(t.reflectors) {
			end -= int(h.length)
			h.apply(z[g:], t.vectors[end:])
			h.exchange(z[g:])
		}
		scatter(x, t.slots, z)
		if err := c.Spend(len(t.vectors)); err != nil {
			return err
		}
	}
	return nil
}

func (h reflector[T]) exchange(z []T) { z[0], z[h.pivot] = z[h.pivot], z[0] }

func (h reflector[T]) apply(z, vector []T) {
	if z = z[:h.length]; h.tau != 0 {
		addScaled(z, -h.tau*pairwiseDot(vector[:len(z)], z), vector)
	}
}

func gather[T any](buffer, src []T, index []int32) []T {
	for k, i := range index {
		buffer[k] = src[i]
	}
	return buffer[:len(index)]
}

func scatter[T any](dst []T, index []int32, src []T) {
	for k, v := range src[:len(index)] {
		dst[index[k]] = v
	}
}

// substitute solves R·y = head in place. At first y holds each element of head in the
// column where its row starts, and the chosen values in the dependent columns.
func (f *QR[T]) substitute(c *call.Call, y []T) error {
	loan := call.Borrow[T](c, f.maxHeight)
	defer loan.Return()
	rest := y[f.first.Rows:]
	for k := len(f.fronts) - 1; k >= 0; k-- {
		t, columns := &f.fronts[k], f.Rows.Row(k)
		z, end := gather(loan.Data, rest, columns), len(t.r)
		for g := t.rank - 1; g >= 0; g-- {
			j := int(t.reflectors[g].column)
			row := t.r[end-(len(z)-j) : end]
			z[j], end = (z[j]-dot(row[1:], z[j+1:]))/row[0], end-len(row)
		}
		scatter(rest, columns[:f.Width(k)], z)
		if err := c.Spend(len(t.r)); err != nil {
			return err
		}
	}
	ptr, idx, val := f.first.Ptr, f.first.Idx, f.first.Val
	for k := f.first.Rows - 1; k >= 0; k-- {
		v := y[k]
		for at := ptr[k] + 1; at < ptr[k+1]; at++ {
			v -= val[at] * y[idx[at]]
		}
		y[k] = v / val[ptr[k]]
	}
	return nil
}

// substituteTransposed solves Rᵀ·head = y in place, and leaves each element of head in the column where its row starts.
func (f *QR[T]) substituteTransposed(c *call.Call, y []T) error {
	loan := call.Borrow[T](c, f.maxHeight)
	defer loan.Return()
	for k := range f.first.Rows {
		row := f.first.RowValues(k)
		y[k] /= row[0]
		for at, j := range f.first.Row(k)[1:] {
			y[j] -= row[at+1] * y[k]
		}
	}
	rest := y[f.first.Rows:]
	for k := range f.fronts {
		t, columns := &f.fronts[k], f.Rows.Row(k)
		z, r := gather(loan.Data, rest, columns), t.r
		for _, h := range t.reflectors[:t.rank] {
			j := int(h.column)
			z[j] /= r[0]
			addScaled(z[j+1:], -z[j], r[1:])
			r = r[len(z)-j:]
		}
		scatter(rest, columns, z)
		if err := c.Spend(len(t.r)); err != nil {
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
