package etree

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Supernodes groups consecutive columns of a factor that are stored with one
// list of rows, so that dense kernels can work on them.
type Supernodes struct {
	First  []int32 // supernode s has the columns [First[s], First[s+1])
	Of     []int32 // the supernode of each column
	Parent []int32 // csr.None for a root
	Height []int32 // the number of rows, its own columns included
	// Rows has a row for each supernode: its own columns, then the rows below
	// them, rising. It is empty until ListRows.
	Rows csr.Pattern

	// The first of the parts into which each one's supernode was cut. Its rows
	// include those of the other parts, so it is the parent of all their children.
	lead []int32
}

// Len returns the number of supernodes.
func (s *Supernodes) Len() int { return len(s.Parent) }

// Width returns the number of columns in supernode k.
func (s *Supernodes) Width(k int) int { return int(s.First[k+1] - s.First[k]) }

// A Relaxation reports whether a supernode of the given width is worth having
// when so many of its stored entries are zeros.
type Relaxation func(width int, zeros, stored int64) bool

// Supernodes merges each run of columns into its parent while relax allows it
// (Ashcraft and Grimes 1989), and cuts those wider than maxWidth into equal parts.
func (t *Tree) Supernodes(relax Relaxation, maxWidth int) *Supernodes {
	type run struct {
		first, width int32
		entries      int64
	}
	n := int32(len(t.Order))
	runs := make([]run, 0, n/4)
	for j := int32(0); j < n; j++ {
		r := run{first: j, width: 1, entries: int64(t.Count[j])}
		for ; t.Parent[j] == j+1 && t.Count[j] == t.Count[j+1]+1; j++ {
			r.width++
			r.entries += int64(t.Count[j+1])
		}
		for len(runs) > 0 {
			child := runs[len(runs)-1]
			if up := t.Parent[r.first-1]; up == csr.None || up > j {
				break
			}
			width, entries := int64(child.width+r.width), child.entries+r.entries
			stored := width*(width+1)/2 + width*int64(t.Count[j]-1)
			if !relax(int(width), stored-entries, stored) {
				break
			}
			r, runs = run{child.first, int32(width), entries}, runs[:len(runs)-1]
		}
		runs = append(runs, r)
	}

	s := &Supernodes{Of: make([]int32, n), First: make([]int32, 0, len(runs)+1), Height: make([]int32, 0, len(runs))}
	for _, r := range runs {
		end := r.first + r.width
		parts, lead := (int(r.width)-1)/maxWidth+1, int32(len(s.First))
		for first := r.first; first < end; parts-- {
			width := (end - first) / int32(parts)
			if parts > 1 {
				width = min((width+widthStep-1)/widthStep*widthStep, end-first)
			}
			for j := range width {
				s.Of[first+j] = int32(len(s.First))
			}
			s.First, s.lead = append(s.First, first), append(s.lead, lead)
			s.Height = append(s.Height, end-first+t.Count[end-1]-1)
			first += width
		}
	}
	s.First = append(s.First, n)
	s.Parent = csr.Unset(nil, len(s.Height))
	k := 0
	for _, r := range runs {
		end := r.first + r.width
		for ; s.First[k+1] < end; k++ {
			s.Parent[k] = int32(k + 1)
		}
		if up := t.Parent[end-1]; up != csr.None {
			s.Parent[k] = s.lead[s.Of[up]]
		}
		k++
	}
	return s
}

// widthStep divides the width of each part but the last, which suits the dense kernels.
const widthStep = 8

// ListRows fills s.Rows. Row i of the factor holds the paths from its entries
// in the graph up to i, so walking them for each i in turn leaves every list sorted.
func (s *Supernodes) ListRows(c *call.Call, t *Tree) error {
	type list struct {
		next            uint
		lastRow, parent int32
	}
	temp := c.Scratch()
	defer temp.Release()
	ptr, lists := make([]int, s.Len()+1), call.Take[list](temp, s.Len())
	for k, height := range s.Height {
		lists[k], ptr[k+1] = list{uint(ptr[k]), csr.None, s.Parent[k]}, ptr[k]+int(height)
	}
	start := call.Take[int32](temp, len(t.Order)) // the list at which the paths from each vertex start
	for v, j := range t.Position {
		start[v] = s.lead[s.Of[j]]
	}
	idx := make([]int32, ptr[s.Len()])
	climb := func(row, k int32) {
		for l := raw.At(lists, uint(k)); l.lastRow != row; l = &lists[l.parent] {
			idx[l.next], l.lastRow = row, row
			l.next++
		}
	}
	for i, vertex := range t.Order {
		row, own := int32(i), s.Of[i]
		l := &lists[own]
		idx[l.next], l.lastRow = row, row
		l.next++
		climb(row, s.lead[own])
		neighbours := t.Graph.Row(int(vertex))
		for _, v := range neighbours {
			if k := *raw.At(start, uint(v)); k < own {
				climb(row, k)
			}
		}
		if err := c.Spend(len(neighbours)); err != nil {
			return err
		}
	}
	s.Rows = csr.Pattern{Rows: s.Len(), Cols: len(t.Order), Ptr: ptr, Idx: idx}
	return nil
}

// Locate sets local[i] to the place of row i in supernode k's list, for each of its rows.
func (s *Supernodes) Locate(k int, local []int32) {
	for at, i := range s.Rows.Row(k) {
		local[i] = int32(at)
	}
}
