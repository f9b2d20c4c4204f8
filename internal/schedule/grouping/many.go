package grouping

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// numberMany numbers the groups within each bucket, and then all the leaders. It passes
// each leader's number on to its group, and retraces the split to bring those back to the rows.
//
// An N holds a group's number. These take the memory of the codes, each bucket's from its start.
func numberMany[C hashing.Code, N int32 | int64](n *numbering, heavy []C) error {
	b := buckets[C]{coded: n.coded}
	defer b.release()
	if err := b.classify(heavy); err != nil {
		return err
	}
	if err := b.split(); err != nil {
		return err
	}
	numbers := raw.Slice[N](b.codes.Data)
	stride := raw.SizeOf[C]() / raw.SizeOf[N]()
	if err := b.eachHashed(func(lo int, groups []int32, _ []int) { spreadOut(numbers[lo*stride:], stride, groups) }); err != nil {
		return err
	}
	starts, err := b.countLeaders()
	groups := starts[len(starts)-1]
	if err := check.First(err, n.ids.fit(n.fn, groups)); err != nil {
		return err
	}
	if n.firsts.Reserve(groups); groups == n.keys.Len() {
		return n.numberDistinct()
	}
	if err := b.eachLeader(starts, func(group int, rows, leaders []int) {
		for i, place := range leaders {
			numbers[place*stride] = N(group + i)
		}
		n.firsts.Put(group, rows)
	}); err != nil {
		return err
	}
	if err := followLeaders(&b, numbers, stride); err != nil {
		return err
	}
	return b.plan.Each(n.policy, func(s multisplit.Stripe) {
		row := s.Start()
		s.Retrace(func(places []int) (more bool) {
			pick(places, numbers, stride)
			n.ids.storeInts(row, places)
			row += len(places)
			return true
		})
	})
}

// spreadOut sets every so many elements of dst from src, which may start at the same byte.
func spreadOut[N int32 | int64](dst []N, stride int, src []int32) {
	for i := len(src) - 1; i >= 0; i-- {
		dst[i*stride] = N(src[i])
	}
}

// pick replaces each place by its number.
func pick[N int32 | int64](places []int, numbers []N, stride int) {
	for i, place := range places {
		places[i] = int(numbers[place*stride])
	}
}

// followLeaders gives each place the number that its leader has.
func followLeaders[C hashing.Code, N int32 | int64](b *buckets[C], numbers []N, stride int) error {
	p, offsets := b.policy, b.plan.Offsets
	for bucket := b.hashed; bucket < b.all; bucket++ {
		own := numbers[offsets[bucket]*stride : offsets[bucket+1]*stride]
		number := own[0]
		if err := p.Run(jobs.Builtin[N](b.fn, len(own)), func(t policy.Tile) { kernel.Fill(own[t.Lo:t.Hi], number) }); err != nil {
			return err
		}
	}
	return p.Run(policy.Job{Name: b.fn, N: b.hashed, TileSize: 1}, func(t policy.Tile) {
		lo, hi := offsets[t.Lo], offsets[t.Hi]
		final := policy.Borrow[N](p, b.leaders().count(lo, hi))
		defer final.Return()
		for group, place := 0, lo; group < len(final.Data); group, place = group+1, place+1 {
			place = b.leaders().next(place)
			final.Data[group], numbers[place*stride] = numbers[place*stride], N(group)
		}
		translate(numbers[lo*stride:hi*stride], stride, final.Data)
	})
}

func translate[N int32 | int64](numbers []N, stride int, final []N) {
	for i := 0; i < len(numbers); i += stride {
		numbers[i] = final[numbers[i]]
	}
}

// numberDistinct numbers rows that are each a group, as those of a primary key are.
func (n *numbering) numberDistinct() error {
	return n.policy.Run(jobs.Builtin[int](n.fn, n.keys.Len()), func(t policy.Tile) {
		rows := policy.Borrow[int](n.policy, t.Hi-t.Lo)
		defer rows.Return()
		for i := range rows.Data {
			rows.Data[i] = t.Lo + i
		}
		n.ids.storeInts(t.Lo, rows.Data)
		n.firsts.Put(t.Lo, rows.Data)
	})
}
