package reduce

import (
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// splitValues is the grouping.Values of a GroupBy with many groups.
type splitValues[K, T any] struct {
	firstKeys[K]
	op           kernel.Operator[T]
	vals, totals []T
	byPlace      policy.Loan[T]
}

func (s *splitValues[K, T]) release() {
	s.firstKeys.release()
	s.byPlace.Return()
}

func (s *splitValues[K, T]) Split(plan *multisplit.Plan) error {
	s.byPlace = policy.Borrow[T](s.policy, len(s.vals))
	return multisplit.MoveSlice(s.policy, plan, s.byPlace.Data, s.vals)
}

func (s *splitValues[K, T]) Combine(lo int, groups []int32, leaders []int) {
	totals := policy.Borrow[T](s.policy, len(leaders))
	defer totals.Return()
	c, release := borrowCells(s.policy, s.op, totals.Data)
	defer release()
	c.reset(neutral(s.op))
	vals := s.byPlace.Data[lo:]
	jobs.Within(s.policy, len(groups), func(lo, hi int) { c.add(groups[lo:hi], vals[lo:hi]) })
	for group, place := range leaders {
		s.byPlace.Data[place] = totals.Data[group]
	}
}

func (s *splitValues[K, T]) CombineAll(lo, hi int) (err error) {
	s.byPlace.Data[lo], err = reduceSlice(s.policy, s.fn, s.byPlace.Data[lo:hi], s.op)
	return err
}

func (s *splitValues[K, T]) Reserve(groups int) {
	s.firstKeys.Reserve(groups)
	s.totals = kernel.Grow(s.totals, groups)
}

func (s *splitValues[K, T]) PutTotals(group int, leaders []int) {
	for i, place := range leaders {
		s.totals[group+i] = s.byPlace.Data[place]
	}
}
