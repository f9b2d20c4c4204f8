package sparse

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/sort"
)

// FromTriplets returns the matrix that has v[k] at row i[k] and column j[k].
// The triplets may come in any order, and those at one position add up. Zeros
// stay in the pattern. It costs a radix sort of the triplets and a reduce by key.
func FromTriplets[T Number](p policy.Policy, rows, cols int, i, j []int, v []T) (*CSR[T], error) {
	const fn = "sparse.FromTriplets"
	if _, err := call.Begin(p, fn, check.SameLen(fn, "i", i, "v", v), checkPositions(fn, rows, cols, i, j), call.OnHost(fn, "v", v)); err != nil {
		return nil, err
	}
	values := policy.Borrow[T](p, len(v))
	defer values.Return()
	keys := policy.Borrow[uint64](p, len(v))
	defer keys.Return()
	load := func(lo, hi int) { copy(values.Data[lo:hi], v[lo:hi]) }
	if err := sortPositions(fn, p, rows, cols, i, j, keys.Data, values.Data, load); err != nil {
		return nil, err
	}
	distinct, sums, err := reduce.ByKey(p, keys.Data[:0], nil, keys.Data, values.Data, op.Sum[T]())
	if err != nil {
		return nil, err
	}
	pattern, err := csr.FromKeys(p, entryJob(fn, len(distinct)), rows, cols, distinct)
	if err != nil {
		return nil, err
	}
	return seal(csr.Matrix[T]{Pattern: pattern, Val: sums}), nil
}

func checkPositions(fn string, rows, cols int, i, j []int) error {
	return check.First(checkDims(fn, rows, cols), check.SameLen(fn, "i", i, "j", j), call.OnHost(fn, "i", i), call.OnHost(fn, "j", j))
}

// sortPositions writes the keys of positions that are in range, and sorts them with
// the payload, which load fills a tile at a time.
func sortPositions[V any](fn string, p policy.Policy, rows, cols int, i, j []int, keys []uint64, payload []V, load func(lo, hi int)) error {
	shift := csr.ColumnBits(cols)
	err := jobs.Try(p, entryJob(fn, len(i)), func(lo, hi int) error {
		for k := lo; k < hi; k++ {
			if uint(i[k]) >= uint(rows) || uint(j[k]) >= uint(cols) {
				return check.Invalid(fn, "(i[%d], j[%d]) is (%d, %d), outside a %dx%d matrix", k, k, i[k], j[k], rows, cols)
			}
			keys[k] = uint64(i[k])<<shift | uint64(j[k])
		}
		load(lo, hi)
		return nil
	})
	if err != nil {
		return err
	}
	return sort.Pairs(p, keys, payload)
}

// An Assembler builds many matrices from triplets whose positions stay the
// same, as in a finite-element or circuit simulation. It is safe for concurrent use.
type Assembler[T Number] struct {
	pattern  csr.Pattern
	triplets []int // their numbers, sorted by position
	offsets  []int // where each entry's run starts in triplets
}

// NewAssembler sorts the positions once, as [FromTriplets] does.
func NewAssembler[T Number](p policy.Policy, rows, cols int, i, j []int) (*Assembler[T], error) {
	const fn = "sparse.NewAssembler"
	if _, err := call.Begin(p, fn, checkPositions(fn, rows, cols, i, j)); err != nil {
		return nil, err
	}
	s := &Assembler[T]{triplets: make([]int, len(i))}
	keys, ones := policy.Borrow[uint64](p, len(i)), policy.Borrow[int](p, len(i))
	defer keys.Return()
	defer ones.Return()
	load := func(lo, hi int) {
		for k := lo; k < hi; k++ {
			s.triplets[k], ones.Data[k] = k, 1
		}
	}
	if err := sortPositions(fn, p, rows, cols, i, j, keys.Data, s.triplets, load); err != nil {
		return nil, err
	}
	distinct, counts, err := reduce.ByKey(p, keys.Data[:0], ones.Data[:0], keys.Data, ones.Data, op.Sum[int]())
	if err != nil {
		return nil, err
	}
	s.offsets = make([]int, len(counts)+1)
	if err := scan.Inclusive(p, s.offsets[1:], counts, op.Sum[int]()); err != nil {
		return nil, err
	}
	if s.pattern, err = csr.FromKeys(p, entryJob(fn, len(distinct)), rows, cols, distinct); err != nil {
		return nil, err
	}
	return s, nil
}

// NewMatrix returns a matrix of the assembler's pattern, with every value zero.
func (s *Assembler[T]) NewMatrix() *CSR[T] {
	return seal(csr.Matrix[T]{Pattern: s.pattern, Val: make([]T, len(s.pattern.Idx))})
}

// Fill overwrites the values of a, which has the assembler's pattern, with the
// sums of v, which has one element for each position given to [NewAssembler].
// It adds in float64, takes linear time, and allocates nothing but what starting workers needs.
func (s *Assembler[T]) Fill(p policy.Policy, a *CSR[T], v []T) error {
	const fn = "sparse.Assembler.Fill"
	m := a.open()
	if err := call.Refusal(p, csr.SamePattern(fn, m, &s.pattern), csr.Length(fn, "v", v, len(s.triplets))); err != nil {
		return err
	}
	if err := check.Disjoint(fn, "the values of a", m.Val, "v", v); err != nil {
		return err
	}
	job := entryJob(fn, len(v))
	if !jobs.Alone(p, job) {
		return p.Run(job, func(t policy.Tile) { s.sum(p, m.Val, v, t.Lo, t.Hi) })
	}
	err := jobs.Serially(p, job, func(lo, hi int) { s.sum(p, m.Val, v, lo, hi) })
	return check.First(err, p.Context().Err())
}

// sum sets the entries whose runs start among the sorted triplets [lo, hi). The
// last run may go far past hi, and is left unfinished if p is cancelled.
func (s *Assembler[T]) sum(p policy.Policy, dst, v []T, lo, hi int) {
	first, _ := slices.BinarySearch(s.offsets, lo)
	end, _ := slices.BinarySearch(s.offsets, hi)
	if first == end {
		return
	}
	total := sumRuns(dst[first:end], s.offsets[first:end+1], s.triplets[:hi], v)
	for rest := range slices.Chunk(s.triplets[hi:s.offsets[end]], tileEntries) {
		if p.Context().Err() != nil {
			return
		}
		for _, from := range rest {
			total += complex(scalar.Real(v[from]), scalar.Imag(v[from]))
		}
	}
	dst[end-1] = scalar.FromComplex[T](total)
}

// sumRuns sums as much of each run as lies within triplets, and returns the last sum before it is rounded.
func sumRuns[T Number](dst []T, offsets, triplets []int, v []T) complex128 {
	var re, im float64
	for k := range dst {
		run := triplets[offsets[k]:min(offsets[k+1], len(triplets))]
		if len(run) == 1 && k+1 < len(dst) {
			dst[k] = v[run[0]]
			continue
		}
		re, im = scalar.Real(v[run[0]]), scalar.Imag(v[run[0]])
		for _, from := range run[1:] {
			re, im = re+scalar.Real(v[from]), im+scalar.Imag(v[from])
		}
		dst[k] = scalar.FromParts[T](re, im)
	}
	return complex(re, im)
}
