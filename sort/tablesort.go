package sort

import (
	"slices"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/ordering"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// A tableSort follows a plan. It sorts words by the first step, and then each run of ties by the next.
// A run is always in the order of its row numbers, and no two words are equal, so any sort of words is stable.
type tableSort struct {
	ordering.Plan
	name string
}

func (s *tableSort) request(step int) request {
	text := s.Steps[step].Text
	return request{name: s.name, descending: text != nil && text.Descending, unstable: text == nil}
}

// sortAll sets words to all the rows, in order.
func (s *tableSort) sortAll(p policy.Policy, words []uint64) error {
	packs := len(s.Steps) > 0 && s.Steps[0].Text == nil
	if err := p.Run(jobs.Builtin[uint64](s.name, len(words)), func(t policy.Tile) {
		tile := words[t.Lo:t.Hi]
		for i := range tile {
			tile[i] = uint64(t.Lo + i)
		}
		if packs {
			s.pack(p, tile, 0, ordering.Rows{First: t.Lo})
		}
	}); err != nil || len(s.Steps) == 0 {
		return err
	}
	if packs {
		return s.sortPacked(p, words, 0)
	}
	return s.sortText(p, words, 0)
}

func (s *tableSort) pack(p policy.Policy, words []uint64, step int, rows ordering.Rows) {
	spare := policy.Borrow[uint64](p, 2*len(words))
	defer spare.Return()
	s.Pack(words, spare.Data, step, rows)
}

// sortRun sorts a long run by the given step and all that follow.
func (s *tableSort) sortRun(p policy.Policy, words []uint64, step int) error {
	if s.Steps[step].Text != nil {
		return s.sortText(p, words, step)
	}
	if err := p.Run(jobs.Builtin[uint64](s.name, len(words)), func(t policy.Tile) {
		s.pack(p, words[t.Lo:t.Hi], step, s.Rows(words[t.Lo:t.Hi]))
	}); err != nil {
		return err
	}
	return s.sortPacked(p, words, step)
}

func (s *tableSort) sortPacked(p policy.Policy, words []uint64, step int) error {
	if err := sortRows(p, s.request(step), words, make([]struct{}, len(words))); err != nil || step+1 == len(s.Steps) {
		return err
	}
	tied := policy.Borrow[bool](p, len(words))
	defer tied.Return()
	if err := p.Run(jobs.Builtin[uint64](s.name, len(words)), func(t policy.Tile) {
		for i, rowMask := t.Lo, s.Rows(nil).Mask; i < t.Hi; i++ {
			tied.Data[i] = i > 0 && words[i]^words[i-1] <= rowMask
		}
	}); err != nil {
		return err
	}
	return s.sortTies(p, words, tied.Data, step+1)
}

func (s *tableSort) sortText(p policy.Policy, words []uint64, step int) error {
	tied := policy.Borrow[bool](p, len(words))
	defer tied.Return()
	if err := s.orderText(p, words, tied.Data, step); err != nil || step+1 == len(s.Steps) {
		return err
	}
	return s.sortTies(p, words, tied.Data, step+1)
}

// orderText sorts by one step. If another follows, it marks the words that tie with the one before.
func (s *tableSort) orderText(p policy.Policy, words []uint64, tied []bool, step int) error {
	loan, job := policy.Borrow[string](p, len(words)), jobs.Builtin[string](s.name, len(words))
	defer loan.Return()
	keys := loan.Data
	if err := p.Run(job, func(t policy.Tile) { s.Steps[step].Text.LoadText(keys[t.Lo:t.Hi], s.Rows(words[t.Lo:t.Hi])) }); err != nil {
		return err
	}
	if err := sortRows(p, s.request(step), keys, words); err != nil || step+1 == len(s.Steps) {
		return err
	}
	return p.Run(job, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			tied[i] = i > 0 && keys[i] == keys[i-1]
		}
	})
}

// sortTies sorts each run of ties from the given step on. A tile takes the runs that start in it, but workers share the longest.
func (s *tableSort) sortTies(p policy.Policy, words []uint64, tied []bool, step int) error {
	job, shared := jobs.Builtin[uint64](s.name, len(words)), max(leafLen(), len(words)/(4*p.Workers()))
	long := make([][]uint64, job.Tiles()) // a tile can start only one
	err := p.Run(job, func(t policy.Tile) {
		first := slices.Index(tied[t.Lo:t.Hi], false)
		if first < 0 {
			return
		}
		lo, last := t.Lo+first, t.Hi-1
		for tied[last] {
			last--
		}
		spare := policy.Borrow[uint64](p, 2*min(leafLen(), len(words)))
		defer spare.Return()
		s.sortShortRuns(p, words[lo:last], spare.Data, tied[lo:last], step)
		switch run := words[last:][:runLen(tied[last:])]; { // the only one that can leave the tile
		case len(run) <= leafLen():
			s.sortShortRuns(p, run, spare.Data, tied[last:][:len(run)], step)
		case len(run) <= shared:
			_ = s.sortRun(p.Sequential(), run, step) // only the context can stop it, and Run reports that
		default:
			long[t.Index] = run
		}
	})
	for _, run := range long {
		if run != nil && err == nil {
			err = s.sortRun(p, run, step)
		}
	}
	return err
}

// runLen returns the length of the run that tied starts with.
func runLen(tied []bool) int {
	if ties := slices.Index(tied[1:], false); ties >= 0 {
		return ties + 1
	}
	return len(tied)
}

// sortShortRuns sorts whole runs that fit in cache together. spare is at least twice as long.
func (s *tableSort) sortShortRuns(p policy.Policy, words, spare []uint64, tied []bool, step int) {
	ties := kernel.CountTrue(tied)
	packed := s.Steps[step].Text == nil && ties > len(words)/8
	if packed { // all at once, so that the cache misses overlap
		s.Pack(words, spare, step, s.Rows(words))
	}
	for lo := 0; ties > 0; {
		lo += slices.Index(tied[lo:], true) - 1
		run := words[lo:][:runLen(tied[lo:])]
		s.sortLeaf(p, run, spare, step, packed)
		lo, ties = lo+len(run), ties-(len(run)-1)
	}
}

// sortLeaf is sortRun for a run that fits in cache, whose words may be packed for the step already.
func (s *tableSort) sortLeaf(p policy.Policy, words, spare []uint64, step int, packed bool) {
	const fewWords = 4 // for which the set-up of a sorting network does not pay
	listed, isText := s.Rows(words), s.Steps[step].Text != nil
	if !isText && !packed {
		s.Pack(words, spare, step, listed)
	}
	switch {
	case isText:
		s.sortTextLeaf(p, words, step)
	case len(words) <= fewWords:
		slices.Sort(words)
	default:
		leaf := part[uint64, struct{}]{dst: rows(words, make([]struct{}, len(words)))}
		leaf.sortLeaf(p, s.request(step), false)
	}
	for lo, hi := 0, 0; hi < len(words) && step+1 < len(s.Steps); lo = hi {
		for hi++; hi < len(words) && words[hi]^words[lo] <= listed.Mask; {
			hi++
		}
		if hi-lo > 1 {
			s.sortLeaf(p, words[lo:hi], spare, step+1, false)
		}
	}
}

// sortTextLeaf sorts by one step. If another follows, neighbours are left with the same bits above their row numbers just if they tie.
func (s *tableSort) sortTextLeaf(p policy.Policy, words []uint64, step int) {
	loan, r, listed := policy.Borrow[string](p, len(words)), s.request(step), s.Rows(words)
	defer loan.Return()
	keys := loan.Data
	s.Steps[step].Text.LoadText(keys, listed)
	leaf := part[string, uint64]{dst: rows(keys, words), order: r.order()}
	if leaf.sortLeaf(p, r, false); step+1 == len(s.Steps) {
		return
	}
	var mark uint64
	for i := range words {
		mark ^= uint64(kernel.Bit(i > 0 && keys[i] != keys[i-1])) << 63
		words[i] = words[i]&listed.Mask | mark
	}
}
