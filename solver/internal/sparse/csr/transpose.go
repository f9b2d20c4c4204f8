package csr

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
)

// A Builder fills a pattern in two passes over entries that come in any order
// of rows: first Count each entry, then Start, then Add each.
type Builder struct {
	temp       *call.Scratch
	rows, cols int
	ptr        []int // shifted by one, so that Add leaves it as the row pointers
	idx        []int32
}

// NewBuilder returns a builder with no entries, whose pattern will be in memory from t.
func NewBuilder(t *call.Scratch, rows, cols int) Builder {
	return Builder{temp: t, rows: rows, cols: cols, ptr: call.Zeros[int](t, rows+2)}
}

// Count notes one more entry for a row.
func (b *Builder) Count(row int32) { b.ptr[int(row)+2]++ }

// Start ends the counting, and returns the number of entries.
func (b *Builder) Start() int {
	for i := 2; i < len(b.ptr); i++ {
		b.ptr[i] += b.ptr[i-1]
	}
	b.idx = call.Take[int32](b.temp, b.ptr[b.rows+1])
	return len(b.idx)
}

// Add appends an entry to its row, and returns its position.
func (b *Builder) Add(row, col int32) int {
	at := b.ptr[row+1]
	b.ptr[row+1]++
	b.idx[at] = col
	return at
}

// Pattern returns the result. Each row is in the order in which it was added.
func (b *Builder) Pattern() Pattern {
	return Pattern{Rows: b.rows, Cols: b.cols, Ptr: b.ptr[:b.rows+1], Idx: b.idx}
}

// Group returns the pattern whose row g lists, rising, the indices at which
// group holds g. Those at which it holds None are in no row.
func Group(group []int32, groups int) Pattern {
	b := NewBuilder(nil, groups, len(group))
	for _, g := range group {
		if g != None {
			b.Count(g)
		}
	}
	b.Start()
	for i, g := range group {
		if g != None {
			b.Add(g, int32(i))
		}
	}
	return b.Pattern()
}

// Transpose returns the transpose of a, with sorted rows even if a's are not.
// It cannot be cancelled, so it is for accessors that take no policy.
func Transpose[T any](a *Matrix[T]) Matrix[T] {
	c, _ := call.Begin(policy.Seq, "") // with no context, nothing can fail
	t, _ := TransposeWithin(c, a)
	return t
}

// TransposeWithin is [Transpose] as part of a call, whose context can stop it.
func TransposeWithin[T any](c *call.Call, a *Matrix[T]) (Matrix[T], error) {
	return PermuteTransposed(c, a, nil, nil)
}

// ConjugateTranspose is [TransposeWithin] for Aᴴ.
func ConjugateTranspose[T Number](c *call.Call, a *Matrix[T]) (Matrix[T], error) {
	t, err := TransposeWithin(c, a)
	Conjugate(t.Val)
	return t, err
}

// PermuteTransposed returns the transpose of the matrix whose row i is a's row
// rowOrder[i], with column j moved to colPosition[j]. Nil stands for the identity.
func PermuteTransposed[T any](c *call.Call, a *Matrix[T], rowOrder, colPosition []int32) (Matrix[T], error) {
	b := NewBuilder(nil, a.Cols, a.Rows)
	for columns := range slices.Chunk(a.Idx, call.PollWork) {
		if err := c.Spend(len(columns)); err != nil {
			return Matrix[T]{}, err
		}
		for _, j := range columns {
			b.Count(permuted(colPosition, j))
		}
	}
	val := make([]T, b.Start())
	for i := range int32(a.Rows) {
		old := int(permuted(rowOrder, i))
		values := a.RowValues(old)
		if err := c.Spend(len(values)); err != nil {
			return Matrix[T]{}, err
		}
		for k, j := range a.Row(old) {
			val[b.Add(permuted(colPosition, j), i)] = values[k]
		}
	}
	return Matrix[T]{b.Pattern(), val}, nil
}

func permuted(perm []int32, i int32) int32 {
	if perm == nil {
		return i
	}
	return perm[i]
}

// Transpose is [Transpose] for a pattern alone.
func (a *Pattern) Transpose(c *call.Call, t *call.Scratch) (*Pattern, error) {
	next, idx := call.Zeros[int](t, a.Cols+2), call.Take[int32](t, len(a.Idx))
	for columns := range slices.Chunk(a.Idx, call.PollWork) {
		if err := c.Spend(len(columns)); err != nil {
			return nil, err
		}
		for _, j := range columns {
			next[int(j)+2]++
		}
	}
	sum := 0
	for j, count := range next {
		sum += count
		next[j] = sum
	}
	at := uint(0)
	for i, end := range a.Ptr[1:] {
		if err := c.Spend(end - int(at)); err != nil {
			return nil, err
		}
		for ; at < uint(end); at++ {
			to := raw.At(next, uint(*raw.At(a.Idx, at))+1)
			*raw.At(idx, uint(*to)) = int32(i)
			*to++
		}
	}
	return &Pattern{Rows: a.Cols, Cols: a.Rows, Ptr: next[:a.Cols+1], Idx: idx}, nil
}

// Symmetric reports whether a equals its transpose. It is false once c has failed.
func (a *Pattern) Symmetric(c *call.Call) bool { return mirrors(c, a, make([]struct{}, len(a.Idx))) }

// Mirrors reports whether a equals its transpose exactly. It is false once c has failed.
func Mirrors[T comparable](c *call.Call, a *Matrix[T]) bool { return mirrors(c, &a.Pattern, a.Val) }

// mirrors reports whether a matrix equals its transpose, in pattern and values.
func mirrors[T comparable](c *call.Call, a *Pattern, val []T) bool {
	if a.Rows != a.Cols {
		return false
	}
	const rowsPerLook = 64
	ends, idx := a.Ptr[1:], a.Idx
	loan := policy.Borrow[int](policy.Seq, a.Rows)
	defer loan.Return()
	next := loan.Data // in each row, the first upper entry that is not matched yet
	for i, end := range ends {
		k := a.Ptr[i]
		if i%rowsPerLook == rowsPerLook-1 && c.Spend(k-a.Ptr[i+1-rowsPerLook]+rowsPerLook) != nil {
			return false
		}
		for ; k < end && int(idx[k]) < i; k++ {
			j := idx[k]
			upper := next[j]
			if upper == ends[j] || int(idx[upper]) != i || val[k] != val[upper] {
				return false
			}
			next[j]++
		}
		if k < end && int(idx[k]) == i {
			k++
		}
		next[i] = k
	}
	return slices.Equal(next, ends)
}

// Symmetrized returns the pattern of A + Aᵀ for a square A. It may be a itself.
func (a *Pattern) Symmetrized(c *call.Call) (*Pattern, error) {
	if a.Symmetric(c) {
		return a, nil
	}
	transposed, err := a.Transpose(c, nil)
	if err != nil {
		return nil, err
	}
	return a.Union(c, nil, transposed)
}

// Union returns the entries that are in a or in b, which has the same shape.
func (a *Pattern) Union(c *call.Call, t *call.Scratch, b *Pattern) (*Pattern, error) {
	ptr, idx := call.Take[int](t, a.Rows+1), call.Take[int32](t, len(a.Idx)+len(b.Idx))
	var inA, inB, out uint
	for i := range a.Rows {
		ptr[i] = int(out)
		endA, endB := uint(a.Ptr[i+1]), uint(b.Ptr[i+1])
		if err := c.Spend(int(endA - inA + endB - inB)); err != nil {
			return nil, err
		}
		for ; inA < endA && inB < endB; out++ {
			x, y := *raw.At(a.Idx, inA), *raw.At(b.Idx, inB)
			*raw.At(idx, out) = min(x, y)
			inA, inB = inA+uint(uint32(x-y-1)>>31), inB+uint(uint32(y-x-1)>>31) // each steps if it is not the greater
		}
		for ; inA < endA; inA, out = inA+1, out+1 {
			idx[out] = a.Idx[inA]
		}
		for ; inB < endB; inB, out = inB+1, out+1 {
			idx[out] = b.Idx[inB]
		}
	}
	ptr[a.Rows] = int(out)
	return &Pattern{Rows: a.Rows, Cols: a.Cols, Ptr: ptr, Idx: idx[:out]}, nil
}
