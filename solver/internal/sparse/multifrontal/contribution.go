package multifrontal

import (
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A contribution is what is left of a front, for its parent. Its columns are stored in
// pages of one modest size, so that the memory of any contribution can serve any later one.
//
// If it is symmetric, each column starts at the diagonal, and shares a slot with the one that is as far from the other end.
type contribution[T scalar.Number] struct {
	rows, cols []int32 // the delayed variables first
	delayed    int
	symmetric  bool
	// delayedOnly says that it holds only the rows and columns of the delayed variables, on one page.
	delayedOnly bool
	pageSlots   int
	pages       []page[T]
}

const pageValues = 1 << 15

// A page is borrowed, or is one of [elimination.spare].
type page[T scalar.Number] struct {
	values []T
	loan   policy.Loan[T]
}

// slots returns their number and their length.
func (b *contribution[T]) slots() (count, length int) {
	n := len(b.rows)
	if b.symmetric {
		return (n + 1) / 2, n + 1
	}
	return n, n
}

// column returns the stored part of column j, which starts at the row top.
func (b *contribution[T]) column(j int) (values []T, top int) {
	n, slot, start := len(b.rows), j, 0
	if b.symmetric {
		if top = j; n-1-j < j {
			slot, start = n-1-j, j+1
		}
	}
	if d := b.delayed; b.delayedOnly {
		switch {
		case j < d:
			return b.pages[0].values[j*n:][top:n], top
		case b.symmetric:
			return nil, top
		}
		return b.pages[0].values[d*n+(j-d)*d:][:d], 0
	}
	_, length := b.slots()
	if slot < b.pageSlots {
		return b.pages[0].values[slot*length+start:][:n-top], top
	}
	return b.pages[slot/b.pageSlots].values[slot%b.pageSlots*length+start:][:n-top], top
}

// providePages gives b its memory, with unspecified contents.
func (f *front[T]) providePages(b *contribution[T]) {
	if b.delayedOnly {
		b.pages = []page[T]{f.newPage(f.symmetry.triangles() * b.delayed * len(b.rows))}
		return
	}
	count, length := b.slots()
	b.pageSlots = max(pageValues/length, 1)
	b.pages = make([]page[T], (count+b.pageSlots-1)/b.pageSlots)
	for k := range b.pages {
		size := min(b.pageSlots, count-k*b.pageSlots) * length
		if b.pages[k] = f.newPage(size); f.call.Spend(size) != nil {
			return
		}
	}
}

func (f *front[T]) newPage(size int) page[T] {
	if pageValues/4 < size && size <= pageValues {
		select {
		case values := <-f.spare:
			return page[T]{values: values}
		default:
		}
	}
	loan := call.Borrow[T](f.call, size)
	return page[T]{loan.Data, loan}
}

// discard gives up b's memory, and empties it.
func (e *elimination[T]) discard(b *contribution[T]) {
	for _, p := range b.pages {
		if p.loan.Return(); len(p.loan.Data) < len(p.values) {
			e.spare <- p.values
		}
	}
	*b = contribution[T]{}
}

// contribute passes on what is left of the front.
func (f *front[T]) contribute() {
	b, n := &f.results[f.index].contribution, f.order-f.done
	if n == 0 {
		return
	}
	crowded := f.crowded[f.Parent[f.index]]
	if crowded {
		if f.addToSiblings(); f.done == f.ready {
			return
		}
	}
	*b = contribution[T]{rows: f.rows[f.done:], cols: f.cols[f.done:], delayed: f.ready - f.done, symmetric: f.symmetric, delayedOnly: crowded}
	f.providePages(b)
	f.call.Split(n, max(pageValues/n, 1), 2*n*call.ElementWork, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			to, top := b.column(j)
			copy(to, f.column(f.done + j)[f.done+top:])
		}
	})
}

// addToSiblings adds the front, past its ready variables, to the sum that its crowded parent keeps.
func (f *front[T]) addToSiblings() {
	parent := int(f.Parent[f.index])
	sum, planned := f.sums[parent], f.Rows.Row(parent)
	if sum.pages == nil {
		*sum = contribution[T]{rows: planned, cols: planned, symmetric: f.symmetric}
		f.providePages(sum)
		f.call.Split(len(sum.pages), 1, pageValues, func(k, _ int) { clear(sum.pages[k].values) })
	}
	f.places, f.runs = f.places[:0], f.runs[:0]
	for _, v := range f.rows[f.ready:] {
		at, _ := slices.BinarySearch(planned, v)
		f.places = append(f.places, int32(at))
	}
	in, n := f.placementFrom(0), len(f.places)
	f.call.Split(n, max(pageValues/n, 1), 2*n*call.ElementWork, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			to, toTop := sum.column(int(in.places[j]))
			top := 0
			if f.symmetric {
				top = j
			}
			addPlaced(in, to, toTop, f.column(f.ready + j)[f.ready+top:], top)
		}
	})
}
