package multifrontal

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A contribution is what is left of a front, for its parent. Its columns are stored in
// bands of one modest size, so that the memory of any contribution can serve any later one.
// If it is symmetric, each column starts at the diagonal.
type contribution[T scalar.Number] struct {
	rows, cols []int32 // the delayed variables first
	delayed    int
	bandCols   int
	bands      []policy.Loan[T]
}

const bandValues = 1 << 15

// column returns column j from the row top on.
func (b *contribution[T]) column(j int, symmetric bool) (values []T, top int) {
	band := j / b.bandCols
	if symmetric {
		top = j
	}
	return b.bands[band].Data[b.size(band*b.bandCols, j, symmetric):][:len(b.rows)-top], top
}

// size returns the number of values in the columns [lo, hi).
func (b *contribution[T]) size(lo, hi int, symmetric bool) int {
	if symmetric {
		return (hi - lo) * (2*len(b.rows) - lo - hi + 1) / 2
	}
	return (hi - lo) * len(b.rows)
}

func (b *contribution[T]) release() {
	for _, band := range b.bands {
		band.Return()
	}
	*b = contribution[T]{}
}

// contribute copies out what is left of the front.
func (f *front[T]) contribute() {
	b, n := &f.results[f.index].contribution, f.order-f.done
	if n == 0 {
		return
	}
	b.rows, b.cols, b.delayed, b.bandCols = f.rows[f.done:], f.cols[f.done:], f.ready-f.done, max(bandValues/n, 1)
	b.bands = make([]policy.Loan[T], (n+b.bandCols-1)/b.bandCols)
	f.call.Split(n, b.bandCols, 2*n*call.ElementWork, func(lo, hi int) {
		b.bands[lo/b.bandCols] = call.Borrow[T](f.call, b.size(lo, hi, f.symmetric))
		for j := lo; j < hi; j++ {
			to, top := b.column(j, f.symmetric)
			copy(to, f.column(f.done + j)[f.done+top:])
		}
	})
}

// An incoming is a child's contribution, and where it goes in the front.
type incoming[T scalar.Number] struct {
	*contribution[T]
	places []int32 // of its rows and columns, rising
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
		in.release()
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
	for _, child := range children {
		b, firstPlace, firstRun := &f.results[child].contribution, len(f.places), len(f.runs)
		for at := range b.delayed {
			f.rows[delayed], f.cols[delayed], f.places = b.rows[at], b.cols[at], append(f.places, int32(delayed))
			delayed++
		}
		for _, v := range b.rows[b.delayed:] {
			f.places = append(f.places, f.local[v])
		}
		places := f.places[firstPlace:]
		for lo, hi := 0, 1; lo+minRun <= len(places); lo, hi = hi, hi+1 {
			for hi < len(places) && places[hi] == places[hi-1]+1 {
				hi++
			}
			if hi-lo >= minRun {
				f.runs = append(f.runs, run{lo, hi})
			}
		}
		f.incoming = append(f.incoming, incoming[T]{b, places, f.runs[firstRun:]})
	}
}

// sumColumns sets the columns [lo, hi) to the sum of the contributions.
func (f *front[T]) sumColumns(lo, hi int) {
	if !f.symmetric || hi <= 4*maxBatch {
		clear(f.values[lo*f.stride : hi*f.stride])
	} else {
		for j := lo; j < hi; j++ { // kernels read a little way above the diagonal, where stray bits could slow them
			clear(f.column(j)[max(j-maxBatch, 0):])
		}
	}
	for _, in := range f.incoming {
		j, _ := slices.BinarySearch(in.places, int32(lo))
		for ; j < len(in.places) && int(in.places[j]) < hi; j++ {
			to := f.column(int(in.places[j]))
			from, top := in.column(j, f.symmetric)
			next := top
			for _, r := range in.runs {
				if start := max(r.lo, next); start < r.hi {
					addAt(to, in.places[next:start], from[next-top:])
					micro.AddScaled(to[in.places[start]:][:r.hi-start], 1, from[start-top:])
					next = r.hi
				}
			}
			addAt(to, in.places[next:], from[next-top:])
		}
	}
}

// addAt adds values to the given places of dst, which must be within it.
func addAt[T scalar.Number](dst []T, places []int32, values []T) {
	values = values[:len(places)]
	for k, at := range places {
		*raw.At(dst, uint(at)) += values[k]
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
