package sort

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/ordering"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// This file looks at a table's columns, to plan its sort. The result does not depend on the plan.

// withOrder gives use a word for each of n rows, in the order of the columns, with the row's number under rowMask.
func withOrder(p policy.Policy, fn string, n int, columns []Column, use func(words []uint64, rowMask uint64) error) error {
	for i, c := range columns {
		if c.checkOffsets != nil {
			if err := c.checkOffsets(p, fn, columnName(i)); err != nil {
				return err
			}
		}
	}
	s, fields := &tableSort{name: fn, Plan: ordering.NewPlan(n)}, fieldsOf(columns)
	for i := range fields {
		f := &fields[i]
		if f.Text != nil {
			repeats, err := textRepeats(p, fn, f, n)
			if err != nil {
				return err
			}
			if !repeats {
				s.AddText(f)
				continue
			}
			ranks := policy.Borrow[uint32](p, n)
			defer ranks.Return()
			if err := rankText(p, fn, ranks.Data, f); err != nil {
				return err
			}
			f.Ranks = ordering.Ordered(ranks.Data).Ranks
		}
		least, greatest, err := rangeOfRanks(p, fn, f, n)
		if err != nil {
			return err
		}
		s.AddRanks(f, least, greatest)
	}
	words := policy.Borrow[uint64](p, n)
	defer words.Return()
	if err := s.sortAll(p, words.Data); err != nil {
		return err
	}
	return use(words.Data, s.Rows(nil).Mask)
}

func rangeOfRanks(p policy.Policy, fn string, f *ordering.Field, n int) (least, greatest uint64, err error) {
	var mu sync.Mutex
	least = math.MaxUint64
	err = p.Run(jobs.Builtin[uint64](fn, n), func(t policy.Tile) {
		loan := policy.Borrow[uint64](p, 2*(t.Hi-t.Lo))
		defer loan.Return()
		ranks, spare := loan.Data[:t.Hi-t.Lo], loan.Data[t.Hi-t.Lo:]
		f.Ranks(ranks, spare, ordering.Rows{First: t.Lo})
		low, high := kernel.Least(ranks), kernel.Greatest(ranks)
		mu.Lock()
		defer mu.Unlock()
		least, greatest = min(least, low), max(greatest, high)
	})
	return min(least, greatest), greatest, err
}

// rankText sets each row's rank among the distinct strings, which packs into a few bits.
func rankText(p policy.Policy, fn string, ranks []uint32, f *ordering.Field) error {
	all, job := roomOrLoan(p, f.Strings, len(ranks)), jobs.Builtin[string](fn, len(ranks))
	defer all.Return()
	if f.Strings == nil {
		if err := p.Run(job, func(t policy.Tile) { f.LoadText(all.Data[t.Lo:t.Hi], ordering.Rows{First: t.Lo}) }); err != nil {
			return err
		}
	}
	ids := ranks
	firstRows, err := reduce.GroupIDs(p, ids, reduce.Key(all.Data).Nullable(f.Valid))
	if err != nil {
		return err
	}
	groups := jobs.Builtin[string](fn, len(firstRows))
	distinct, order, rankOf := policy.Borrow[string](p, groups.N), policy.Borrow[uint64](p, groups.N), policy.Borrow[uint32](p, groups.N)
	defer distinct.Return()
	defer order.Return()
	defer rankOf.Return()
	if err := p.Run(groups, func(t policy.Tile) {
		for id := t.Lo; id < t.Hi; id++ {
			distinct.Data[id], order.Data[id] = all.Data[firstRows[id]], uint64(id)
		}
	}); err != nil {
		return err
	}
	if err := sortRows(p, request{name: fn}, distinct.Data, order.Data); err != nil {
		return err
	}
	if err := p.Run(groups, func(t policy.Tile) {
		for rank := t.Lo; rank < t.Hi; rank++ {
			rankOf.Data[order.Data[rank]] = uint32(rank)
		}
	}); err != nil {
		return err
	}
	return p.Run(job, func(t policy.Tile) {
		for i, id := range ids[t.Lo:t.Hi] {
			ids[t.Lo+i] = rankOf.Data[id]
		}
	})
}

// textRepeats reports whether so few strings are distinct that rankText pays. It estimates how
// many a sample has missed from those that it has once and twice (Chao, 1984).
func textRepeats(p policy.Policy, fn string, f *ordering.Field, n int) (repeats bool, err error) {
	if n <= leafLen() || n > math.MaxInt32 {
		return false, nil
	}
	err = p.Run(policy.Job{Name: fn, N: 1}, func(policy.Tile) {
		size := min(n/64+2, 8*tiling.Size())
		counts, stride, random := map[string]int{}, n/size, rand.New(rand.NewPCG(1, 2))
		jobs.Within(p, size, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				counts[f.Text(i*stride+random.IntN(stride))]++
			}
		})
		var once, twice float64
		for _, count := range counts {
			once, twice = once+float64(kernel.Bit(count == 1)), twice+float64(kernel.Bit(count == 2))
		}
		repeats = once*once/(2*twice+1) <= float64(n)/3
	})
	return repeats, err
}
