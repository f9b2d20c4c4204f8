package hashmap

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// A joiner lists the pairs of a column and a table.
type joiner[I op.Integer, K comparable] struct {
	policy     policy.Policy
	fn         string
	names      [2]string // of dstA and dstB
	dstA, dstB []I
	a, b       side[K] // b is zero if the table was built before
	left       bool    // a key that matches nothing is paired with -1
}

// check refuses what it can before the pairs are counted. The table has so many rows.
func (j *joiner[I, K]) check(rows int) error {
	return check.First(
		jobs.Reach(j.policy, j.fn, jobs.Slice(j.names[0], j.dstA), jobs.Slice(j.names[1], j.dstB)),
		j.a.check(j.policy, j.fn),
		checkRows[I](j.fn, j.names[0], len(j.a.keys), false),
		checkRows[I](j.fn, j.names[1], rows, j.left),
	)
}

// fits refuses outputs that cannot take n pairs.
func (j *joiner[I, K]) fits(n int) error {
	roomA, roomB := check.Room(j.dstA, n), check.Room(j.dstB, n)
	return check.First(
		jobs.CheckPairs(j.fn, j.dstA, j.dstB, n),
		checkApart(j.fn, j.names[0], roomA, j.a), checkApart(j.fn, j.names[0], roomA, j.b),
		checkApart(j.fn, j.names[1], roomB, j.a), checkApart(j.fn, j.names[1], roomB, j.b),
		check.Disjoint(j.fn, j.names[0], roomA, j.names[1], roomB),
	)
}

// reserve sizes the outputs for n pairs, or refuses.
func (j *joiner[I, K]) reserve(n int) error {
	if err := j.fits(n); err != nil {
		return err
	}
	j.dstA, j.dstB = kernel.Grow(j.dstA, n), kernel.Grow(j.dstB, n)
	return nil
}

func (j *joiner[I, K]) pairs(t *Table[K]) (_, _ []I, err error) {
	found := policy.Borrow[int32](j.policy, len(j.a.keys))
	defer found.Return()
	if t.starts.Data == nil {
		err = j.toOne(t, found.Data)
	} else {
		err = j.toMany(t, found.Data)
	}
	if err != nil {
		return nil, nil, err
	}
	return j.dstA, j.dstB, nil
}

// toOne joins to a table in which no key repeats, so that no tile has more pairs than keys.
func (j *joiner[I, K]) toOne(t *Table[K], rows []int32) error {
	p, job := j.policy, grouping.Tiles(j.fn, len(rows))
	loan, found := policy.Borrow[int](p, job.Tiles()+1), policy.Borrow[bool](p, len(rows))
	defer loan.Return()
	defer found.Return()
	starts := loan.Data // of each tile's pairs
	if err := p.Run(job, func(tile policy.Tile) {
		buffer := policy.Borrow[int32](p, tile.Hi-tile.Lo)
		defer buffer.Return()
		ids, own := buffer.Data, rows[tile.Lo:tile.Hi]
		if t.find(p, ids, j.a, tile.Lo); j.left || kernel.Least(ids) >= 0 {
			copy(own, ids)
		} else {
			isFound.Mark(found.Data[tile.Lo:tile.Hi], ids)
			own = own[:kernel.Compress(own, ids, found.Data[tile.Lo:tile.Hi], true)]
		}
		t.toFirstRows(own)
		starts[tile.Index+1] = len(own)
	}); err != nil {
		return err
	}
	starts[0] = 0
	for i := range job.Tiles() {
		starts[i+1] += starts[i]
	}
	if err := j.reserve(starts[job.Tiles()]); err != nil {
		return err
	}
	return p.Run(job, func(tile policy.Tile) {
		lo, hi := starts[tile.Index], starts[tile.Index+1]
		grouping.Convert(j.dstB[lo:hi], rows[tile.Lo:][:hi-lo])
		if hi-lo == tile.Hi-tile.Lo {
			countFrom(j.dstA[lo:hi], I(tile.Lo))
			return
		}
		jobs.WithPlaces(p, tile, jobs.Stored(found.Data), func(places []int32) {
			for i, place := range places {
				j.dstA[lo+i] = I(tile.Lo + int(place))
			}
		})
	})
}

// countFrom sets dst to first, first+1 and so on.
func countFrom[I op.Integer](dst []I, first I) {
	for i := range dst {
		dst[i] = first + I(i)
	}
}

// toMany finds where each key's rows start in the table, and shares out the keys and the pairs together.
func (j *joiner[I, K]) toMany(t *Table[K], firsts []int32) error {
	p := j.policy
	counts := policy.Borrow[int32](p, len(firsts))
	defer counts.Return()
	if err := p.Run(grouping.Tiles(j.fn, len(firsts)), func(tile policy.Tile) {
		t.find(p, firsts[tile.Lo:tile.Hi], j.a, tile.Lo)
		locate(firsts[tile.Lo:tile.Hi], counts.Data[tile.Lo:tile.Hi], t.starts.Data, int32(kernel.Bit(j.left)))
	}); err != nil {
		return err
	}
	path, err := segments.Measure(p, j.fn, counts.Data)
	defer path.Release()
	if err != nil {
		return err
	}
	if err := j.reserve(path.Outputs); err != nil {
		return err
	}
	return p.Run(jobs.Builtin[I](j.fn, path.Steps()), func(tile policy.Tile) {
		s := path.Stretch(tile)
		places := policy.Borrow[int32](p, s.Hi-s.Lo)
		defer places.Return()
		segments.ListPairs(j.dstA[s.Lo:s.Hi], places.Data, firsts, counts.Data, s.Input, s.Rank)
		grouping.Translate(places.Data, t.rows.Data)
		grouping.Convert(j.dstB[s.Lo:], places.Data)
	})
}

// locate replaces each group by the start of its rows, and counts them. A -1 stays, and has the count missing.
func locate(groups, counts, starts []int32, missing int32) {
	for i, id := range groups {
		absent := id >> 31
		start, end := starts[id&^absent], starts[id&^absent+1]
		groups[i], counts[i] = start|absent, (end-start)&^absent|missing&absent
	}
}
