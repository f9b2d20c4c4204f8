package multifrontal

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// An incoming is a child's contribution, and where it goes in the front.
type incoming[T scalar.Number] struct {
	*contribution[T]
	placement
}

// A placement says where the rows and columns of one matrix go in a larger one.
type placement struct {
	places []int32 // rising
	runs   []run
}

// A run is the rows [lo, hi) of a contribution, which go to consecutive places.
type run struct{ lo, hi int }

// minRun is the length of a run that repays a vector call.
const minRun = 16

// assemble makes f the front of supernode k. Its variables are those that its children delayed, and then those of the analysis.
func (f *front[T]) assemble(c *call.Call, k int) error {
	children, planned := f.climb.Children.Row(k), f.Rows.Row(k)
	delayed := 0
	for _, child := range children {
		delayed += f.results[child].contribution.delayed
	}
	f.call, f.index, f.order, f.ready = c, k, delayed+len(planned), delayed+f.Width(k)
	if err := f.reserve(); err != nil {
		return err
	}
	for at, v := range planned {
		f.local[v] = int32(delayed + at)
	}
	if f.rows, f.cols, f.sharesLists = planned, planned, delayed == 0; delayed > 0 {
		f.newLists()
		copy(f.rows[delayed:], planned)
		copy(f.cols[delayed:], planned)
	}
	f.listIncoming(children)
	c.Split(f.order, linalg.BandRows(f.order), 4*f.order*call.ElementWork, f.sumColumns)
	for _, in := range f.incoming {
		f.discard(in.contribution)
	}
	for v := f.First[k]; v < f.First[k+1]; v++ {
		f.addEntries(v)
	}
	return c.Err()
}

// listIncoming finds the places of the children's contributions, and lists their delayed variables.
func (f *front[T]) listIncoming(children []int32) {
	f.incoming, f.places, f.runs = f.incoming[:0], f.places[:0], f.runs[:0]
	delayed := 0
	list := func(b *contribution[T]) {
		if len(b.rows) == 0 {
			return
		}
		first := len(f.places)
		for at := range b.delayed {
			f.rows[delayed], f.cols[delayed], f.places = b.rows[at], b.cols[at], append(f.places, int32(delayed))
			delayed++
		}
		for _, v := range b.rows[b.delayed:] {
			f.places = append(f.places, f.local[v])
		}
		f.incoming = append(f.incoming, incoming[T]{b, f.placementFrom(first)})
	}
	for _, child := range children {
		list(&f.results[child].contribution)
	}
	if f.crowded[f.index] {
		list(f.sums[f.index])
	}
}

// placementFrom returns the placement for f.places from first on, and adds its runs to f.runs.
func (f *front[T]) placementFrom(first int) placement {
	places, firstRun := f.places[first:], len(f.runs)
	for lo, hi := 0, 1; lo+minRun <= len(places); lo, hi = hi, hi+1 {
		for hi < len(places) && places[hi] == places[hi-1]+1 {
			hi++
		}
		if hi-lo >= minRun {
			f.runs = append(f.runs, run{lo, hi})
		}
	}
	return placement{places, f.runs[firstRun:]}
}

// sumColumns sets the columns [lo, hi) to the sum of the contributions.
func (f *front[T]) sumColumns(lo, hi int) {
	if !f.symmetric || f.order <= 4*maxBatch {
		clear(f.values[lo*f.stride : hi*f.stride])
	} else {
		for j := lo; j < hi; j++ { // kernels read a little way above the diagonal, where stray bits could slow them
			clear(f.column(j)[max(j-maxBatch, f.symmetry.bandStart(j, f.order)):])
		}
	}
	for _, in := range f.incoming {
		j, _ := slices.BinarySearch(in.places, int32(lo))
		for ; j < len(in.places) && int(in.places[j]) < hi; j++ {
			from, top := in.column(j)
			addPlaced(in.placement, f.column(int(in.places[j])), 0, from, top)
		}
	}
}

// addPlaced adds part of a column, which starts at the row top, to one of the larger matrix, which starts at toTop.
func addPlaced[T scalar.Number](p placement, to []T, toTop int, from []T, top int) {
	next, end := top, top+len(from)
	for _, r := range p.runs {
		if lo, hi := max(r.lo, next), min(r.hi, end); lo < hi {
			addAt(to, toTop, p.places[next:lo], from[next-top:])
			micro.AddScaled(to[int(p.places[lo])-toTop:][:hi-lo], 1, from[lo-top:])
			next = hi
		}
	}
	addAt(to, toTop, p.places[next:end], from[next-top:])
}

// addAt adds values to the given places of a column, which dst holds from the row top on. They must be within it.
func addAt[T scalar.Number](dst []T, top int, places []int32, values []T) {
	values = values[:len(places)]
	for k, at := range places {
		*raw.At(dst, uint(int(at)-top)) += values[k]
	}
}

// addEntries adds the entries of A in variable v's row and column, from the diagonal on.
func (f *front[T]) addEntries(v int32) {
	at := int(f.local[v])
	column, i := f.column(at), int(f.rowOrder[v])
	values, rowScale := f.a.RowValues(i), f.rowScale[v]
	if f.symmetric {
		for k, j := range f.a.Row(i) {
			if u := f.colPosition[j]; u >= v {
				column[f.local[u]] += mirror(f.symmetry, values[k]) * rowScale * f.colScale[u]
			}
		}
		if f.shifts != nil {
			column[at] += scalar.FromFloat[T](f.shifts[v])
		}
		return
	}
	for k, j := range f.a.Row(i) {
		if u := f.colPosition[j]; u > v {
			f.values[int(f.local[u])*f.stride+at] += values[k] * rowScale * f.colScale[u]
		}
	}
	j := int(f.colOrder[v])
	values = f.transposed.RowValues(j)
	for k, i := range f.transposed.Row(j) {
		if u := f.rowPosition[i]; u >= v {
			column[f.local[u]] += values[k] * f.rowScale[u] * f.colScale[v]
		}
	}
}
