package reduce

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// fewGroups is the most groups that get several lanes. With so few, a row would often wait for the total of the one before.
const fewGroups = 16

// An indexedFold combines the elements of each group by an operator on W.
type indexedFold[W, T any] struct {
	indexedRows
	dst   []W
	src   []T
	op    kernel.Operator[W]
	widen func(buffer []W, vals []T) []W // may build its result in buffer, which is as long
}

func (f indexedFold[W, T]) run() error {
	l, serial := f.layout(f.op.Builtin()), f.serialLayout(f.op.Builtin())
	if l.stripes > 1 && !isFloatProduct(f.op) { // a stripe's own product may be far out of range although the whole is not
		if l.builtin && f.groups <= fewGroups { // the built-in operators commute
			l.lanes = masks.Lanes
		}
		if done, err := f.inStripes(l); done || err != nil {
			return err
		}
	}
	if raw.Overlap(f.dst, f.src) {
		_, err := f.inStripes(serial)
		return err
	}
	if !f.exact {
		if err := f.checkIDs(); err != nil {
			return err
		}
	}
	c, release := borrowCells(f.policy, f.op, f.dst)
	defer release()
	return f.fill(c, serial)
}

func isFloatProduct[W any](o kernel.Operator[W]) bool {
	return kernel.OpcodeOf(o) == kernel.ProdOp && masks.IsFloat[W]()
}

// inStripes works in scratch memory. It gives up on a float sum that is not finite, which the serial order may keep in range.
func (f indexedFold[W, T]) inStripes(l layout) (done bool, err error) {
	lanes, ctx := l.allLanes(), f.policy.Context()
	totals := policy.Borrow[W](f.policy, lanes*l.pitch)
	defer totals.Return()
	c, release := borrowCells(f.policy, f.op, totals.Data)
	defer release()
	if err := f.fill(c, l); err != nil {
		return false, err
	}
	var outOfRange atomic.Bool
	if err := f.policy.Run(f.overGroups(lanes), func(t policy.Tile) {
		groups := policy.Borrow[int32](f.policy, t.Hi-t.Lo)
		defer groups.Return()
		merged := c.slice(t.Lo, t.Hi)
		for lane := 1; lane < lanes && ctx.Err() == nil; lane++ {
			merged.absorb(c.slice(lane*l.pitch+t.Lo, lane*l.pitch+t.Hi), groups.Data)
		}
		if lanes > 1 && masks.IsFloatSum(f.op) && !masks.AllFinite(merged.totals) {
			outOfRange.Store(true)
		}
	}); err != nil || outOfRange.Load() {
		return false, err
	}
	return true, copyTiles(f.policy, f.fn, f.dst, totals.Data)
}

// fill gives each stripe's cells the totals of its rows.
func (f indexedFold[W, T]) fill(all cells[W], l layout) error {
	empty := f.op.Identity()
	if f.exact {
		empty = neutral(f.op)
	}
	return accumulate(f.indexedRows, f.src, l, func(lo, hi int, work func(accumulator[T])) {
		buffer := policy.Borrow[W](f.policy, min(indexBatch, len(f.src)))
		defer buffer.Return()
		c := all.slice(lo, hi)
		jobs.Within(f.policy, hi-lo, func(lo, hi int) { c.slice(lo, hi).reset(empty) })
		work(func(groups []int32, vals []T) { c.add(groups, f.widen(buffer.Data[:len(vals)], vals)) })
	})
}

// neutral returns what a total that will get an element starts as. For a float sum that is -0, which changes no sign.
func neutral[W any](o kernel.Operator[W]) W {
	if !masks.IsFloatSum(o) {
		return o.Identity()
	}
	zero := make([]W, 1)
	if kernel.IsSingle[W]() {
		kernel.Fill(raw.Slice[uint32](zero), 1<<31)
	} else {
		kernel.Fill(raw.Slice[float64](zero), math.Copysign(0, -1))
	}
	return zero[0]
}

// cells holds running totals.
type cells[W any] struct {
	op       kernel.Operator[W]
	totals   []W
	residues []W    // for a float32 sum, or else nil
	started  []bool // for an operator that must not see its identity, or else nil
}

func borrowCells[W any](p policy.Policy, o kernel.Operator[W], totals []W) (c cells[W], release func()) {
	c = cells[W]{op: o, totals: totals}
	switch {
	case masks.IsFloatSum(o) && kernel.IsSingle[W]():
		residues := policy.Borrow[W](p, len(totals))
		c.residues = residues.Data
		return c, residues.Return
	case !o.Builtin() || isFloatProduct(o): // in complex numbers, 1 times an infinity is NaN
		started := policy.Borrow[bool](p, len(totals))
		c.started = started.Data
		return c, started.Return
	default:
		return c, func() {}
	}
}

func (c cells[W]) slice(lo, hi int) cells[W] {
	if c.totals = c.totals[lo:hi]; c.residues != nil {
		c.residues = c.residues[lo:hi]
	}
	if c.started != nil {
		c.started = c.started[lo:hi]
	}
	return c
}

func (c cells[W]) reset(empty W) {
	kernel.Fill(c.totals, empty)
	clear(c.residues)
	clear(c.started)
}

// add combines vals[i] into the total of groups[i].
func (c cells[W]) add(groups []int32, vals []W) {
	done := 0
	if c.started != nil {
		for i, g := range groups {
			if !c.started[g] {
				c.op.Accumulate(c.totals, nil, groups[done:i], vals[done:i])
				c.totals[g], c.started[g], done = vals[i], true, i+1
			}
		}
	}
	c.op.Accumulate(c.totals, c.residues, groups[done:], vals[done:])
}

// absorb adds the totals of the same groups in a later lane, which it spoils. buffer is as long.
func (c cells[W]) absorb(later cells[W], buffer []int32) {
	if later.started != nil {
		n := kernel.Positions(buffer, later.started)
		c.add(buffer[:n], later.totals[:kernel.Compress(later.totals, later.totals, later.started, true)])
		return
	}
	for i := range buffer {
		buffer[i] = int32(i)
	}
	c.add(buffer, later.totals)
}
