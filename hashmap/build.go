package hashmap

import (
	"math/bits"

	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// build numbers the distinct keys and indexes them. With withRows it also lists their rows.
// The caller must release a table that is in scratch memory, even on an error.
func (t *Table[K]) build(l grouping.Lender, fn string, s side[K], withRows bool) (err error) {
	p, keys := l.Policy, s.keys
	t.length = len(keys)
	var rows []int32 // of keys, or nil if they are all there
	if s.mask.Bytes != nil {
		room := policy.Borrow[int32](p, len(keys))
		defer room.Return()
		if rows, err = jobs.Indices(p, jobs.Builtin[int32](fn, len(keys)), room.Data, 0, masked.Flags(s.mask)); err != nil {
			return err
		}
		kept := policy.Borrow[K](p, len(rows))
		defer kept.Return()
		if err := gather(p, fn, kept.Data, keys, rows); err != nil {
			return err
		}
		keys = kept.Data
	}
	ids, firsts, codes := policy.Borrow[int32](p, len(keys)), &firstRows{policy: p}, grouping.Single(keys)
	defer ids.Return()
	defer firsts.release()
	format, err := grouping.Number(p, fn, ids.Data, codes, firsts)
	if err != nil {
		return err
	}
	t.groups = len(firsts.rows.Data)
	if t.index, err = grouping.NewIndex(l, fn, codes, format, firsts.rows.Data); err != nil {
		return err
	}
	if format.HasDigests() {
		t.keys = grouping.Lend[K](l, t.groups)
		if err := gather(p, fn, t.keys.Data, keys, firsts.rows.Data); err != nil {
			return err
		}
	}
	if !withRows {
		return nil
	}
	return t.list(l, fn, ids.Data, rows)
}

func (t *Table[K]) release() {
	if t.index != nil {
		t.index.Release()
	}
	t.keys.Return()
	t.starts.Return()
	t.rows.Return()
}

func gather[T any](p policy.Policy, fn string, dst, src []T, rows []int32) error {
	return p.Run(jobs.Builtin[T](fn, len(rows)), func(t policy.Tile) {
		for i, row := range rows[t.Lo:t.Hi] {
			dst[t.Lo+i] = src[row]
		}
	})
}

// firstRows is grouping.FirstRows in scratch memory.
type firstRows struct {
	policy policy.Policy
	rows   policy.Loan[int32]
}

func (f *firstRows) Reserve(groups int)        { f.rows = policy.Borrow[int32](f.policy, groups) }
func (f *firstRows) Put(group int, rows []int) { grouping.Convert(f.rows.Data[group:], rows) }
func (f *firstRows) release()                  { f.rows.Return() }

// rowLists has the rows of each group g in order, as rows[starts[g]:starts[g+1]]. starts is nil
// if every group has one row, and rows too if that is always row g.
type rowLists struct {
	length, groups int
	starts, rows   policy.Loan[int32]
}

// toFirstRows replaces each group by its first row, and keeps each -1.
func (r *rowLists) toFirstRows(ids []int32) {
	for _, table := range [][]int32{r.starts.Data, r.rows.Data} {
		if len(table) > 0 {
			grouping.Translate(ids, table)
		}
	}
}

// list sorts the rows by their ids. With nil for rows, they are 0, 1, 2 and so on.
func (r *rowLists) list(l grouping.Lender, fn string, ids, rows []int32) error {
	p, unique := l.Policy, r.groups == len(ids)
	if unique && rows == nil {
		return nil
	}
	r.rows = grouping.Lend[int32](l, len(ids))
	if err := p.Run(jobs.Builtin[int32](fn, len(ids)), func(t policy.Tile) {
		if rows != nil {
			copy(r.rows.Data[t.Lo:t.Hi], rows[t.Lo:])
		} else {
			countFrom(r.rows.Data[t.Lo:t.Hi], int32(t.Lo))
		}
	}); err != nil || unique {
		return err
	}
	r.starts = grouping.Lend[int32](l, r.groups+1)
	return r.sort(p, fn, ids)
}

// sort splits the rows by the high bits of their ids, and then sorts each bucket by counting.
func (r *rowLists) sort(p policy.Policy, fn string, ids []int32) error {
	shift := max(bits.Len(uint(r.groups))-8, 0)
	buckets := (r.groups-1)>>shift + 1
	splitIDs, splitRows := policy.Borrow[int32](p, len(ids)), policy.Borrow[int32](p, len(ids))
	defer splitIDs.Return()
	defer splitRows.Return()
	plan, err := multisplit.Count(p, fn, len(ids), buckets, func(buffer []uint16, lo int) []uint16 {
		for i, id := range ids[lo:][:len(buffer)] {
			buffer[i] = uint16(id >> shift)
		}
		return buffer
	})
	defer plan.Release()
	if err == nil {
		err = multisplit.Move(p, plan, radix.Columns[int32, int32]{Keys: splitIDs.Data, Vals: splitRows.Data}, radix.Columns[int32, int32]{Keys: ids, Vals: r.rows.Data}, false)
	}
	if err != nil {
		return err
	}
	r.starts.Data[0] = 0
	job := policy.Job{Name: fn, N: buckets, TileSize: 1}
	return p.WithWorkers(p.WorkersFor(grouping.Tiles(fn, len(ids)))).Run(job, func(t policy.Tile) {
		next := r.starts.Data[1:] // the place for each group's next row, which ends as the start of the next group
		own := next[t.Index<<shift : min(t.Index<<shift+1<<shift, r.groups)]
		first, end := plan.Offsets[t.Lo], plan.Offsets[t.Hi]
		ids, rows := splitIDs.Data[first:end], splitRows.Data[first:end]
		clear(own)
		jobs.Within(p, len(ids), func(lo, hi int) {
			for _, id := range ids[lo:hi] {
				next[id]++
			}
		})
		place := int32(first)
		for i, count := range own {
			own[i], place = place, place+count
		}
		jobs.Within(p, len(ids), func(lo, hi int) {
			for i, id := range ids[lo:hi] {
				r.rows.Data[next[id]] = rows[lo+i]
				next[id]++
			}
		})
	})
}
