package mtx

import (
	"math"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/sort"
)

// minMerge is the fewest pending entries that are worth merging before the file ends: about 16 MiB.
const minMerge = 1 << 18

type entry[T csr.Number] struct {
	row, col int32
	value    T
}

// A batch is the entries from one piece of text.
type batch[T csr.Number] struct {
	loan    policy.Loan[entry[T]]
	entries []entry[T]
	stored  int // entries, with their mirror images
}

// A store collects a file's entries. Where positions repeat, it merges them as
// it goes, so that its memory follows the matrix and not the file. Each position
// is summed in the file's order, so the result does not depend on when that happens.
type store[T csr.Number] struct {
	rows, cols int
	symmetry   Symmetry

	batches   []batch[T] // not yet merged
	pending   int64      // what they have stored
	lastCheck int64      // pending, when they were last sampled for repeats
	keys      []uint64   // the merged positions, rising
	sums      []sum      // one for each key, or if T is complex, two
}

// held returns the number of entries in memory.
func (s *store[T]) held() int64 { return s.pending + int64(len(s.keys)) }

// add takes over a batch and its loan.
func (s *store[T]) add(b batch[T]) {
	if len(b.entries) < len(b.loan.Data)/2 { // blank lines, comments and an array's zeros must not hold memory
		b.entries = append([]entry[T](nil), b.entries...)
		b.loan.Return()
		b.loan = policy.Loan[entry[T]]{}
	}
	if len(b.entries) == 0 {
		b.loan.Return()
		return
	}
	s.batches, s.pending = append(s.batches, b), s.pending+int64(b.stored)
}

// release drops the pending entries.
func (s *store[T]) release() {
	for _, b := range s.batches {
		b.loan.Return()
	}
	s.batches, s.pending = nil, 0
}

// mergeRepeats merges the pending entries if the file has repeats and enough
// entries have come to pay for it. That keeps the total work linear.
func (s *store[T]) mergeRepeats(p policy.Policy) error {
	if s.pending < max(minMerge, int64(len(s.keys)), 2*s.lastCheck) {
		return nil
	}
	if len(s.keys) == 0 && !s.sampleRepeats() {
		s.lastCheck = s.pending
		return nil
	}
	s.lastCheck = 0
	return s.sortPending(p, func(keys []uint64, values []T) error { return s.merge(p, keys, values) })
}

// sampleRepeats reports whether a sample of the pending entries has two at one position.
// If each of n entries has r others at its position, 4√n of them hold about 8r such pairs.
func (s *store[T]) sampleRepeats() bool {
	size := 4 * int(math.Sqrt(float64(s.pending)))
	random, seen := rand.New(rand.NewPCG(uint64(s.pending), 0)), make(map[[2]int32]*entry[T], size)
	for range size {
		entries := s.batches[random.IntN(len(s.batches))].entries
		e := &entries[random.IntN(len(entries))]
		position := [2]int32{e.row, e.col}
		if first := seen[position]; first != nil && first != e {
			return true
		}
		seen[position] = e
	}
	return false
}

// sortPending empties the batches, and lends use their entries and mirror images, stably sorted by position.
func (s *store[T]) sortPending(p policy.Policy, use func(keys []uint64, values []T) error) error {
	total := int(min(s.pending, math.MaxInt))
	if err := check.Allocatable[uint64](readName, "the matrix", total); err != nil {
		return err
	}
	offsets := make([]int, len(s.batches)+1)
	for k, b := range s.batches {
		offsets[k+1] = offsets[k] + b.stored
	}
	keyLoan, valueLoan := policy.Borrow[uint64](p, total), policy.Borrow[T](p, total)
	defer keyLoan.Return()
	defer valueLoan.Return()
	err := p.Run(policy.Job{Name: readName, N: len(s.batches), TileSize: 1, MinPerWorker: 8}, func(t policy.Tile) {
		keys, values, shift, k := keyLoan.Data, valueLoan.Data, csr.ColumnBits(s.cols), offsets[t.Index]
		for _, e := range s.batches[t.Index].entries {
			keys[k], values[k] = uint64(e.row)<<shift|uint64(e.col), e.value
			if k++; s.symmetry != General && e.row != e.col {
				keys[k], values[k] = uint64(e.col)<<shift|uint64(e.row), mirror(s.symmetry, e.value)
				k++
			}
		}
	})
	if err != nil {
		return err
	}
	s.release()
	if err := sort.Pairs(p, keyLoan.Data, valueLoan.Data); err != nil {
		return err
	}
	return use(keyLoan.Data, valueLoan.Data)
}

// merge adds sorted entries to the sums.
func (s *store[T]) merge(p policy.Policy, keys []uint64, values []T) error {
	distinct, err := countDistinct(p, keys)
	if err != nil {
		return err
	}
	parts := s.parts()
	oldKeys, oldSums, room := s.keys, s.sums, len(s.keys)+distinct
	newKeys, newSums := make([]uint64, 0, room), make([]sum, 0, parts*room)
	for step, i, k := 0, 0, 0; i < len(oldKeys) || k < len(keys); step++ {
		if step%tileEntries == 0 {
			if err := p.Context().Err(); err != nil {
				return err
			}
		}
		switch last := len(newKeys) - 1; {
		case k == len(keys) || i < len(oldKeys) && oldKeys[i] <= keys[k]:
			newKeys, newSums = append(newKeys, oldKeys[i]), append(newSums, oldSums[parts*i:][:parts]...)
			i++
		case last >= 0 && newKeys[last] == keys[k]:
			if !newSums[parts*last].add(scalar.Real(values[k])) || parts == 2 && !newSums[2*last+1].add(scalar.Imag(values[k])) {
				return s.overflow(keys[k])
			}
			k++
		default:
			newKeys, newSums = append(newKeys, keys[k]), append(newSums, sum{rounded: scalar.Real(values[k])})
			if parts == 2 {
				newSums = append(newSums, sum{rounded: scalar.Imag(values[k])})
			}
			k++
		}
	}
	s.keys, s.sums = newKeys, newSums
	return nil
}

// parts returns the number of sums for each key.
func (s *store[T]) parts() int {
	if scalar.IsComplex[T]() {
		return 2
	}
	return 1
}

func (s *store[T]) overflow(key uint64) error {
	shift := csr.ColumnBits(s.cols)
	return &overflowError{row: int(key>>shift) + 1, col: int(key&(1<<shift-1)) + 1}
}

// matrix returns all that was added.
func (s *store[T]) matrix(p policy.Policy) (a csr.Matrix[T], err error) {
	err = s.sortPending(p, func(keys []uint64, values []T) error {
		distinct, err := countDistinct(p, keys)
		if err != nil {
			return err
		}
		if len(s.keys) == 0 && distinct == len(keys) {
			a.Val = make([]T, len(keys))
			err = p.Run(entryJob(len(keys)), func(t policy.Tile) { copy(a.Val[t.Lo:t.Hi], values[t.Lo:t.Hi]) })
		} else if err = s.merge(p, keys, values); err == nil {
			keys = s.keys
			a.Val, err = s.totals(p)
		}
		if err == nil {
			a.Pattern, err = csr.FromKeys(p, entryJob(len(keys)), s.rows, s.cols, keys)
		}
		return err
	})
	return a, err
}

// totals returns the sums, rounded to T.
func (s *store[T]) totals(p policy.Policy) ([]T, error) {
	values, parts := make([]T, len(s.keys)), s.parts()
	for k := range values {
		if k%tileEntries == 0 {
			if err := p.Context().Err(); err != nil {
				return nil, err
			}
		}
		re, im := s.sums[parts*k], s.sums[parts*k+parts-1]
		values[k] = scalar.FromParts[T](re.value(), im.value())
		if isFinite(re.rounded) && !isFinite(scalar.Real(values[k])) || isFinite(im.rounded) && !isFinite(scalar.Imag(values[k])) {
			return nil, s.overflow(s.keys[k])
		}
	}
	return values, nil
}
