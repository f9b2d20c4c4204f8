package grouping

import (
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// aggregatedTiles is the number of groups, in tiles, from which totals by group number are too far out of cache.
const aggregatedTiles = 12

// Values is a column that [Aggregate] splits along with the keys, and then reduces by bucket.
type Values interface {
	FirstRows
	// Split moves the values to their places.
	Split(plan *multisplit.Plan) error
	// Combine reduces the values from the place lo on by their groups, and leaves each total at the group's leader.
	// Calls may run at once.
	Combine(lo int, groups []int32, leaders []int)
	// CombineAll reduces the values of the places [lo, hi), and leaves the total at lo.
	CombineAll(lo, hi int) error
	// PutTotals is Put for the groups' leaders.
	PutTotals(group int, leaders []int)
}

// Aggregate reduces values by their keys without numbering the rows, if the groups seem many and
// the keys are their own codes. Whether it is done, and how it groups operands, depends on the keys alone.
func Aggregate(p policy.Policy, fn string, keys hashing.Keys, values Values) (done bool, err error) {
	c, err := newCoded(p, fn, keys)
	switch {
	case err != nil:
		return false, err
	case c.format.Width == 4:
		return aggregate[uint32](c, values)
	case c.format.Width == 8:
		return aggregate[uint64](c, values)
	case c.format.Width == 16:
		return aggregate[hashing.Code16](c, values)
	case c.format.Width == 32:
		return aggregate[hashing.Code32](c, values)
	default:
		return aggregate[hashing.Code64](c, values)
	}
}

func aggregate[C hashing.Code](c coded, values Values) (done bool, err error) {
	s, err := takeSample[C](c)
	if err != nil || s.groups < aggregatedTiles*tiling.Size() || c.format.HasDigests() {
		return false, err
	}
	b := buckets[C]{coded: c}
	defer b.release()
	if err := b.classify(s.heavy); err != nil || c.format.HasDigests() {
		return false, err
	}
	if err := b.split(); err != nil {
		return false, err
	}
	if err := values.Split(b.plan); err != nil {
		return false, err
	}
	if err := b.eachHashed(values.Combine); err != nil {
		return false, err
	}
	for bucket := b.hashed; bucket < b.all; bucket++ {
		if err := values.CombineAll(b.plan.Offsets[bucket], b.plan.Offsets[bucket+1]); err != nil {
			return false, err
		}
	}
	starts, err := b.countLeaders()
	if err != nil {
		return false, err
	}
	values.Reserve(starts[len(starts)-1])
	return true, b.eachLeader(starts, func(group int, rows, leaders []int) {
		values.Put(group, rows)
		values.PutTotals(group, leaders)
	})
}
