package grouping

import (
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/policy"
)

const (
	// headTiles is the most tiles that are numbered before the workers part. They all start
	// from that dictionary, so if it has every key, their numbers need no mending.
	headTiles = 8
	// rowsPerMerged is how many rows it takes to pay for one key in the serial merge.
	rowsPerMerged = 8
	// fewTiles is the most keys in a worker's dictionary, in tiles. Past that it is too far out of cache.
	fewTiles = 64
)

// few is the state of numberFew.
type few[C hashing.Code] struct {
	*numbering
	limit   int            // of the groups in a dictionary
	all     *dictionary[C] // of the head, and after the merge, of all rows
	head    int            // rows
	workers []worker[C]
	tiles   []tileGroups // of those after the head
}

type worker[C hashing.Code] struct {
	*dictionary[C]
	final   policy.Loan[int32] // the numbers of its groups in all
	settled int                // how many of them have their final numbers already
}

// tileGroups says that a tile added the groups [lo, hi) to a worker's dictionary.
type tileGroups struct{ worker, lo, hi int }

// numberFew numbers the rows with a dictionary for each worker, or gives up if one is expected to grow too large, or does.
func numberFew[C hashing.Code](n *numbering, expected int) (done bool, err error) {
	workers := n.policy.WorkersFor(n.tiles())
	f := few[C]{numbering: n, all: newDictionary[C](n.policy), workers: make([]worker[C], workers)}
	f.limit = min(max(n.keys.Len()/(rowsPerMerged*workers), 4*tiling.Size()), fewTiles*tiling.Size())
	if expected > f.limit/2 {
		return false, nil
	}
	defer f.release()
	if err := once(n.policy, n.fn, func() { done = f.numberHead() }); err != nil || !done {
		return false, err
	}
	rest := Tiles(n.fn, n.keys.Len()-f.head)
	tiles := policy.Borrow[tileGroups](n.policy, rest.Tiles())
	defer tiles.Return()
	if f.tiles = tiles.Data; rest.N > 0 {
		if done, err = f.numberRest(rest); err != nil || !done {
			return false, err
		}
		if err := f.merge(); err != nil {
			return false, err
		}
	}
	if err := n.ids.fit(n.fn, f.all.groups); err != nil {
		return false, err
	}
	if err := f.renumber(rest); err != nil {
		return false, err
	}
	return true, n.deliver(f.all.rows.Data[:f.all.groups])
}

func (f *few[C]) release() {
	f.all.release()
	for _, w := range f.workers {
		w.release()
		w.final.Return()
	}
}

func (f *few[C]) numberTile(d *dictionary[C], lo, hi int) {
	direct := f.ids.direct()
	buffer := policy.Borrow[int32](f.policy, hashing.Batch)
	defer buffer.Return()
	eachBatch(f.coded, lo, hi, func(codes []C, row int) {
		if direct != nil {
			d.add(direct[row:], codes, row)
			return
		}
		d.add(buffer.Data, codes, row)
		f.ids.store(row, buffer.Data[:len(codes)])
	})
}

// numberHead numbers tiles until one has no new key, or all of them if there is one worker. It reports whether the groups are few.
func (f *few[C]) numberHead() bool {
	n, size, ctx := f.keys.Len(), tiling.Size(), f.policy.Context()
	for f.head < n && ctx.Err() == nil {
		lo, before := f.head, f.all.groups
		f.head += min(size, n-lo)
		f.numberTile(f.all, lo, f.head)
		if f.all.groups > f.limit {
			return false
		}
		if len(f.workers) > 1 && (f.all.groups == before || f.head >= min(headTiles*size, n/16)) {
			break
		}
	}
	return true
}

func (f *few[C]) numberRest(rest policy.Job) (done bool, err error) {
	var tooMany atomic.Bool
	err = f.policy.WithWorkers(len(f.workers)).Run(rest, func(t policy.Tile) {
		if tooMany.Load() {
			return
		}
		w := &f.workers[t.Worker]
		if w.dictionary == nil {
			w.dictionary, w.settled = f.all.clone(), f.all.groups
		}
		before := w.groups
		f.numberTile(w.dictionary, f.head+t.Lo, f.head+t.Hi)
		f.tiles[t.Index] = tileGroups{t.Worker, before, w.groups}
		if w.groups > f.limit {
			tooMany.Store(true)
		}
	})
	return !tooMany.Load(), err
}

// merge adds the keys that each tile found, in the order of the tiles.
func (f *few[C]) merge() error {
	for i := range f.workers {
		if w := &f.workers[i]; w.dictionary != nil {
			w.final = policy.Borrow[int32](f.policy, w.groups)
			for id := range w.settled {
				w.final.Data[id] = int32(id)
			}
		}
	}
	ctx := f.policy.Context()
	return once(f.policy, f.fn, func() {
		for _, tile := range f.tiles {
			w := &f.workers[tile.worker]
			for lo := tile.lo; lo < tile.hi && ctx.Err() == nil; lo += hashing.Batch {
				before := f.all.groups
				f.all.add(w.final.Data[lo:], w.codes.Data[lo:min(lo+hashing.Batch, tile.hi)], lo)
				for id := before; id < f.all.groups; id++ {
					f.all.rows.Data[id] = w.rows.Data[f.all.rows.Data[id]]
				}
			}
			for w.settled < tile.hi && int(w.final.Data[w.settled]) == w.settled {
				w.settled++
			}
		}
	})
}

func (f *few[C]) renumber(rest policy.Job) error {
	unsettled := func(tile tileGroups) bool { return tile.hi > f.workers[tile.worker].settled }
	if !slices.ContainsFunc(f.tiles, unsettled) {
		return nil
	}
	return f.policy.Run(rest, func(t policy.Tile) {
		if tile := f.tiles[t.Index]; unsettled(tile) {
			f.ids.renumber(f.head+t.Lo, f.head+t.Hi, f.workers[tile.worker].final.Data)
		}
	})
}
