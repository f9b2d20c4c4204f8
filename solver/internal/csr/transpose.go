package csr

import "slices"

// A Builder fills a pattern in two passes over entries that come in any order
// of rows: first Count each entry, then Start, then Add each.
type Builder struct {
	rows, cols int
	ptr        []int // shifted by one, so that Add leaves it as the row pointers
	idx        []int32
}

// NewBuilder returns a builder with no entries.
func NewBuilder(rows, cols int) Builder {
	return Builder{rows: rows, cols: cols, ptr: make([]int, rows+2)}
}

// Count notes one more entry for a row.
func (b *Builder) Count(row int32) { b.ptr[int(row)+2]++ }

// Start ends the counting, and returns the number of entries.
func (b *Builder) Start() int {
	for i := 2; i < len(b.ptr); i++ {
		b.ptr[i] += b.ptr[i-1]
	}
	b.idx = make([]int32, b.ptr[b.rows+1])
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
	b := NewBuilder(groups, len(group))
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
func Transpose[T any](a *Matrix[T]) Matrix[T] {
	b := NewBuilder(a.Cols, a.Rows)
	for _, j := range a.Idx {
		b.Count(j)
	}
	val := make([]T, b.Start())
	for i := range a.Rows {
		values := a.RowValues(i)
		for k, j := range a.Row(i) {
			val[b.Add(j, int32(i))] = values[k]
		}
	}
	return Matrix[T]{b.Pattern(), val}
}

// PermuteTransposed returns the transpose of the matrix whose row i is a's row
// rowOrder[i], with column j moved to colPosition[j].
func PermuteTransposed[T any](a *Matrix[T], rowOrder, colPosition []int32) Matrix[T] {
	b := NewBuilder(a.Cols, a.Rows)
	for _, j := range a.Idx {
		b.Count(colPosition[j])
	}
	val := make([]T, b.Start())
	for i, old := range rowOrder {
		values := a.RowValues(int(old))
		for k, j := range a.Row(int(old)) {
			val[b.Add(colPosition[j], int32(i))] = values[k]
		}
	}
	return Matrix[T]{b.Pattern(), val}
}

// Transpose is [Transpose] for a pattern alone.
func (a *Pattern) Transpose() Pattern {
	return Transpose(&Matrix[struct{}]{*a, make([]struct{}, len(a.Idx))}).Pattern
}

// Symmetric reports whether a equals its transpose.
func (a *Pattern) Symmetric() bool { return mirrors(a, make([]struct{}, len(a.Idx))) }

// mirrors reports whether a matrix equals its transpose, in pattern and values.
func mirrors[T comparable](a *Pattern, val []T) bool {
	if a.Rows != a.Cols {
		return false
	}
	ends, idx := a.Ptr[1:], a.Idx
	next := make([]int, a.Rows) // in each row, the first upper entry that is not matched yet
	for i, end := range ends {
		k := a.Ptr[i]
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

// Graph returns the pattern of A + Aᵀ for a square A, whose rows need not be
// sorted. Nor are the result's. It may hold the diagonal, and may be a itself.
func (a *Pattern) Graph() *Pattern {
	if a.Symmetric() {
		return a
	}
	t := a.Transpose()
	g := &Pattern{Rows: a.Rows, Cols: a.Rows, Ptr: make([]int, a.Rows+1), Idx: make([]int32, 0, 2*len(a.Idx))}
	seen := Unset(a.Rows)
	for i := range int32(a.Rows) {
		seen[i] = i
		for _, row := range [2][]int32{t.Row(int(i)), a.Row(int(i))} {
			for _, j := range row {
				if seen[j] != i {
					seen[j] = i
					g.Idx = append(g.Idx, j)
				}
			}
		}
		g.Ptr[i+1] = len(g.Idx)
	}
	return g
}
