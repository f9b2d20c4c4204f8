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

// reserve sizes the outputs for n pairs, or refuses.
func (j *joiner[I, K]) reserve(n int) error {
	roomA, roomB := check.Room(j.dstA, n), check.Room(j.dstB, n)
	if err := check.First(
		jobs.CheckPairs(j.fn, j.dstA, j.dstB, n),
		checkApart(j.fn, j.names[0], roomA, j.a), checkApart(j.fn, j.names[0], roomA, j.b),
		checkApart(j.fn, j.names[1], roomB, j.a), checkApart(j.fn, j.names[1], roomB, j.b),
		check.Disjoint(j.fn, j.names[0], roomA, j.names[1], roomB),
	); err != nil {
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
	loan := policy.Borrow[int](p, job.Tiles()+1)
	defer loan.Return()
	starts := loan.Data // of each tile's pairs
	if err := p.Run(job, func(tile policy.Tile) {
		own := rows[tile.Lo:tile.Hi]
		t.find(p, own, j.a, tile.Lo)
		t.toFirstRows(own)
		if starts[tile.Index+1] = len(own); !j.left && kernel.Least(own) < 0 {
			starts[tile.Index+1] = countFound(own)
		}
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
		listFound(j.dstA[lo:hi], j.dstB[lo:hi], rows[tile.Lo:tile.Hi], tile.Lo)
	})
}

func countFound(rows []int32) (n int) {
	for _, row := range rows {
		n += kernel.Bit(row >= 0)
	}
	return n
}

// listFound fills outA and outB from the rows that were found for the keys from the given one on, or from all if there is room.
func listFound[I op.Integer](outA, outB []I, rows []int32, first int) {
	if len(outA) == len(rows) {
		for i := range outA {
			outA[i] = I(first + i)
		}
		grouping.Convert(outB, rows)
		return
	}
	for i, n := 0, 0; n < len(outA); i++ {
		outA[n], outB[n] = I(first+i), I(rows[i])
		n += kernel.Bit(rows[i] >= 0)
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
		outB, rows := j.dstB[s.Lo:s.Hi], t.rows.Data
		places := policy.Borrow[int32](p, len(outB))
		defer places.Return()
		segments.ListPairs(j.dstA[s.Lo:s.Hi], places.Data, firsts, counts.Data, s.Input, s.Rank)
		for i, place := range places.Data {
			outB[i] = I(rows[place&^(place>>31)] | place>>31)
		}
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
