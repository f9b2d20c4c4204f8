package suffix

import (
	"bytes"
	"math/bits"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// This file is SA-IS (Nong, Zhang and Chan, 2009). The order of the LMS suffixes decides that of all, by
// induced sorting. It is found by naming the stretches between them, and sorting the suffixes of the text of names.

// A symbol is a byte of the text, or a name.
type symbol interface{ byte | int32 | int64 }

// A level is one text of the recursion.
type level[W index, S symbol] struct {
	caller
	text   []S
	order  []W
	starts []W // of each symbol's bucket in order, and then its end
	lms    lmsSet
	count  int // of LMS suffixes
}

func sortBytes[W index](c caller, order []W, text []byte) error {
	if err := c.begin(); err != nil {
		return err
	}
	starts := make([]W, 257)
	if err := reduce.Bincount(c.Policy, starts[1:], text); err != nil {
		return err
	}
	for b := range 256 {
		starts[b+1] += starts[b]
	}
	return sortSuffixes(c, order, text, starts)
}

func sortSuffixes[W index, S symbol](c caller, order []W, text []S, starts []W) (err error) {
	if len(text) < 2 {
		clear(order)
		return nil
	}
	lms := policy.Borrow[lmsWord](c.Policy, (len(text)-1)/64+1)
	defer lms.Return()
	l := &level[W, S]{caller: c, text: text, order: order, starts: starts, lms: lms.Data}
	if l.count, err = markLMS(c, l.lms, text); err != nil {
		return err
	}
	if l.count > 0 {
		if err := l.sortLMS(); err != nil {
			return err
		}
	}
	return l.induce(l.seedInOrder, false)
}

// sortStretches leaves the LMS suffixes at the start of order, sorted as far as the next one.
func (l *level[W, S]) sortStretches() error {
	if err := l.induce(l.seedAsTheyCome, true); err != nil {
		return err
	}
	_, err := compact.Where(l.Policy, l.order[:0], l.order, op.Greater[W](0))
	return err
}

func (l *level[W, S]) clearOrder(from int) error {
	return l.each(len(l.order)-from, func(lo, hi int) { clear(l.order[from+lo : from+hi]) })
}

// seedAsTheyCome puts each LMS suffix at the end of its bucket, and zeros elsewhere.
func (l *level[W, S]) seedAsTheyCome(ends []W) error {
	if err := l.clearOrder(0); err != nil {
		return err
	}
	order, text := l.order, l.text
	return l.inTurn(len(l.lms), func(lo, hi int) {
		l.lms.each(lo, hi, func(_, at int) {
			end := &ends[text[at]]
			*end--
			order[*end] = W(at)
		})
	})
}

// seedInOrder is seedAsTheyCome for LMS suffixes that are sorted, at the start of order.
func (l *level[W, S]) seedInOrder(firsts []W) error {
	order, text, left := l.order, l.text, l.count
	return steps(
		func() error { return l.clearOrder(l.count) },
		func() error {
			return l.inTurn(len(l.lms), func(lo, hi int) { l.lms.each(lo, hi, func(_, at int) { firsts[text[at]]-- }) })
		},
		func() error {
			bucket, to := len(firsts), W(0)
			return l.inTurn(l.count, func(lo, hi int) {
				for range hi - lo {
					for bucket == len(firsts) || to == firsts[bucket] {
						bucket, to = bucket-1, l.starts[bucket]
					}
					left, to = left-1, to-1
					at := order[left]
					order[left] = 0
					order[to] = at
				}
			})
		})
}

// sortLMS leaves the LMS suffixes at the start of order, sorted. Meanwhile the text of names lies at its end.
func (l *level[W, S]) sortLMS() error {
	sorted, names := l.order[:l.count], l.order[len(l.order)-l.count:]
	if raw.SizeOf[S]() == 1 {
		starts, err := nameByVocabulary(l.caller, names, raw.Slice[byte](l.text), l.lms)
		if err != nil {
			return err
		}
		if starts != nil {
			return l.sortByNames(sorted, names, starts)
		}
	}
	if err := l.sortStretches(); err != nil {
		return err
	}
	isNew, job := policy.Borrow[bool](l.Policy, l.count), l.job(l.count)
	defer isNew.Return()
	newBefore := make([]int, job.Tiles())
	distinct, err := policy.Chain(l.Policy, job, 0, func(a, b int) int { return a + b }, func(t policy.Tile, link policy.Link[int]) {
		newBefore[t.Index] = link.LookBack(l.markNew(isNew.Data, sorted, t.Lo, t.Hi))
	})
	if err != nil || distinct == l.count {
		return err
	}
	starts := policy.Borrow[W](l.Policy, distinct+1)
	defer starts.Return()
	starts.Data[distinct] = W(l.count)
	if err := l.Run(job, func(t policy.Tile) {
		name, lms := W(newBefore[t.Index]-1), l.lms
		for i := t.Lo; i < t.Hi; i++ {
			if isNew.Data[i] {
				name++
				starts.Data[name] = W(i)
			}
			names[lms.rank(int(sorted[i]))] = name
		}
	}); err != nil {
		return err
	}
	return l.sortByNames(sorted, names, starts.Data)
}

// sortByNames sorts the suffixes of the text of names, and turns each into the LMS suffix that it stands for.
func (l *level[W, S]) sortByNames(sorted, names, starts []W) error {
	places := names // once those have been sorted
	return steps(
		func() error { return sortSuffixes(l.caller, sorted, names, starts) },
		func() error {
			return l.Run(l.wordJob(len(l.lms)), func(t policy.Tile) { l.lms.each(t.Lo, t.Hi, func(rank, at int) { places[rank] = W(at) }) })
		},
		func() error {
			return l.each(l.count, func(lo, hi int) {
				for i, rank := range sorted[lo:hi] {
					sorted[lo+i] = places[rank]
				}
			})
		})
}

// markNew marks the stretches that differ from the one before, and counts them.
func (l *level[W, S]) markNew(isNew []bool, sorted []W, lo, hi int) (count int) {
	stretchAt := func(at int) []S {
		if next := l.lms.next(at); next >= 0 {
			return l.text[at : next+1]
		}
		return nil // the last runs to the end, as no other does
	}
	var previous []S
	if lo > 0 {
		previous = stretchAt(int(sorted[lo-1]))
	}
	// Reading a batch's first symbols beforehand lets the cache misses overlap.
	var firsts [64]S
	var marks [len(firsts)]uint64
	for ; lo < hi; lo += len(firsts) {
		batch := sorted[lo:min(lo+len(firsts), hi)]
		for i, at := range batch {
			firsts[i], marks[i] = l.text[at], l.lms[at>>6].marks>>(at&63)>>1
		}
		for i, at := range batch {
			var stretch []S
			if marks[i] != 0 {
				stretch = l.text[at:][:bits.TrailingZeros64(marks[i])+2]
			} else {
				stretch = stretchAt(int(at))
			}
			same := len(stretch) == len(previous) && stretch != nil && firsts[i] == previous[0] && bytes.Equal(raw.Slice[byte](stretch), raw.Slice[byte](previous))
			isNew[lo+i], count, previous = !same, count+kernel.Bit(!same), stretch
		}
	}
	return count
}
