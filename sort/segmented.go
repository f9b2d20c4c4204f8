package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Segmented is [Keys] within each segment keys[offsets[i]:offsets[i+1]].
// offsets rises to len(keys), and keys before offsets[0] stay as they are.
// Short segments are batched, and long ones use every worker.
func Segmented[K cmp.Ordered, I op.Integer](p policy.Policy, keys []K, offsets []I) error {
	return sortSegments(p, request{name: "sort.Segmented", unstable: true}, keys, make([]struct{}, len(keys)), offsets)
}

// SegmentedDescending is [Segmented] with the greatest first.
func SegmentedDescending[K cmp.Ordered, I op.Integer](p policy.Policy, keys []K, offsets []I) error {
	return sortSegments(p, request{name: "sort.SegmentedDescending", descending: true, unstable: true}, keys, make([]struct{}, len(keys)), offsets)
}

// SegmentedPairs is [Pairs] within each segment, as for [Segmented].
func SegmentedPairs[K cmp.Ordered, V any, I op.Integer](p policy.Policy, keys []K, vals []V, offsets []I) error {
	return sortSegments(p, request{name: "sort.SegmentedPairs"}, keys, vals, offsets)
}

// SegmentedPairsDescending is [SegmentedPairs] with the greatest key first.
func SegmentedPairsDescending[K cmp.Ordered, V any, I op.Integer](p policy.Policy, keys []K, vals []V, offsets []I) error {
	return sortSegments(p, request{name: "sort.SegmentedPairsDescending", descending: true}, keys, vals, offsets)
}

func sortSegments[K cmp.Ordered, V any, I op.Integer](p policy.Policy, r request, keys []K, vals []V, offsets []I) error {
	if err := jobs.Reach(p, r.name, jobs.Slice("keys", keys), jobs.Slice("vals", vals), jobs.Slice("offsets", offsets)); err != nil {
		return err
	}
	if err := check.First(
		checkPairs(r.name, keys, vals),
		check.Disjoint(r.name, "keys", keys, "offsets", offsets),
		check.Disjoint(r.name, "vals", vals, "offsets", offsets),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, r.name).SortSegments(keysAndVals(keys, vals), backend.Named("offsets", offsets), r.descending)
	}
	if err := segments.CheckOffsets(p, r.name, offsets, "keys", len(keys)); err != nil {
		return err
	}
	all := radix.Columns[K, V]{Keys: keys, Vals: vals}
	shared := max(leafLen(), len(keys)/(4*p.Workers())) // the length above which workers share a segment
	job := policy.Job{Name: r.name, N: segments.Steps(offsets), TileSize: tiling.Size()}
	long := make([]radix.Columns[K, V], job.Tiles()) // a tile can end only one
	if err := p.Run(job, func(t policy.Tile) {
		pt := part[K, V]{order: r.order()}
		first, _ := segments.After(offsets, t.Lo)
		last, _ := segments.After(offsets, t.Hi)
		for i := first; i < last; i++ {
			switch pt.dst = all.Slice(int(offsets[i]), int(offsets[i+1])); {
			case pt.len() < 2:
			case pt.len() > shared:
				long[t.Index] = pt.dst
			case pt.len() <= leafLen():
				pt.sortLeaf(p, r, false)
			default:
				_ = sortRows(p.Sequential(), r, pt.dst.Keys, pt.dst.Vals) // only the context can stop it, and Run reports that
			}
		}
	}); err != nil {
		return err
	}
	for _, segment := range long {
		if segment.Keys != nil {
			if err := sortRows(p, r, segment.Keys, segment.Vals); err != nil {
				return err
			}
		}
	}
	return nil
}
