package grouping

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

const maxBuckets = math.MaxUint8 + 1

// buckets is the codes of all rows, split by hash so that each bucket's dictionary fits in cache.
// Each heavy key has a bucket of its own, which needs no dictionary, so that every worker can share it.
//
// A code's index here is its place. The place of a group's first row is its leader.
type buckets[C hashing.Code] struct {
	coded
	hashed, all int // numbers of buckets; those of the heavy keys come last
	ofRow       policy.Loan[uint8]
	plan        *multisplit.Plan
	codes       policy.Loan[C]
	leaderBits  policy.Loan[atomic.Uint64]
}

func (b *buckets[C]) leaders() placeSet { return b.leaderBits.Data }

func (b *buckets[C]) release() {
	if b.ofRow.Return(); b.plan != nil {
		b.plan.Release()
	}
	b.codes.Return()
	b.leaderBits.Return()
}

// classify chooses each row's bucket.
func (b *buckets[C]) classify(heavy []C) error {
	b.hashed = min(b.tiles().Tiles()/2+1, maxBuckets-len(heavy))
	b.all, b.ofRow = b.hashed+len(heavy), policy.Borrow[uint8](b.policy, b.keys.Len())
	seed, table := hashing.NewSeed(), newHashIndex[C](Lender{Policy: b.policy}, len(heavy))
	defer table.Release()
	clear(table.slots.Data)
	table.insert(heavy, 0)
	return b.policy.Run(b.tiles(), func(t policy.Tile) {
		var hashes [hashing.Batch]uint32
		var ids [hashing.Batch]int32
		eachBatch(b.coded, t.Lo, t.Hi, func(codes []C, row int) {
			dst := b.ofRow.Data[row:][:len(codes)]
			hashing.Hash(hashes[:], codes, &seed)
			if scaleHashes(dst, hashes[:], b.hashed); len(heavy) > 0 {
				table.find(ids[:], codes)
				moveHeavy(dst, ids[:], uint8(b.hashed))
			}
		})
	})
}

func scaleHashes(buckets []uint8, hashes []uint32, n int) {
	for i, h := range hashes[:len(buckets)] {
		buckets[i] = uint8(uint64(h) * uint64(n) >> 32)
	}
}

// moveHeavy puts each row whose id is not -1 in the bucket first+id.
func moveHeavy(buckets []uint8, ids []int32, first uint8) {
	for i, id := range ids[:len(buckets)] {
		light := uint8(id >> 31)
		buckets[i] = buckets[i]&light | (first+uint8(id))&^light
	}
}

// split moves the codes to their buckets.
func (b *buckets[C]) split() (err error) {
	p, n := b.policy, b.keys.Len()
	if b.plan, err = multisplit.Count(p, b.fn, n, b.all, multisplit.StoredBytes(b.ofRow.Data)); err != nil {
		return err
	}
	b.codes, b.leaderBits = policy.Borrow[C](p, n), policy.Borrow[atomic.Uint64](p, n/64+1)
	clear(b.leaderBits.Data)
	for _, leader := range b.plan.Offsets[b.hashed:b.all] {
		b.leaders().add(leader)
	}
	return b.plan.Each(p, func(s multisplit.Stripe) {
		w := multisplit.NewWriter(s, b.codes.Data, tiling.Streams[C](n))
		defer w.Close()
		s.Chunks(func(lo int, buckets []uint16) {
			eachBatch(b.coded, lo, lo+len(buckets), func(codes []C, row int) { w.Scatter(codes, buckets[row-lo:][:len(codes)]) })
		})
	})
}

// eachHashed finds the groups and leaders of each hashed bucket. It calls use with the
// bucket's first place, its rows' groups, numbered within it, and those groups' leaders.
// The groups are in the memory of the bucket's first codes.
func (b *buckets[C]) eachHashed(use func(lo int, groups []int32, leaders []int)) error {
	job, ctx := policy.Job{Name: b.fn, N: b.hashed, TileSize: 1}, b.policy.Context()
	dictionaries := make([]*dictionary[C], b.policy.WorkersFor(job))
	defer func() {
		for _, d := range dictionaries {
			d.release()
		}
	}()
	return b.policy.WithWorkers(len(dictionaries)).Run(job, func(t policy.Tile) {
		if dictionaries[t.Worker] == nil {
			dictionaries[t.Worker] = newDictionary[C](b.policy)
		}
		d, first := dictionaries[t.Worker], b.plan.Offsets[t.Index]
		d.reset()
		codes, groups := b.codes.Data[first:b.plan.Offsets[t.Index+1]], b.groupsOf(t.Index)
		var ids [hashing.Batch]int32
		for lo := 0; lo < len(codes); lo += hashing.Batch {
			if ctx.Err() != nil {
				return
			}
			d.add(ids[:], codes[lo:min(lo+hashing.Batch, len(codes))], first+lo)
			copy(groups[lo:], ids[:])
		}
		b.leaders().addRising(d.rows.Data[:d.groups])
		use(first, groups, d.rows.Data[:d.groups])
	})
}

func (b *buckets[C]) groupsOf(bucket int) []int32 {
	codes := b.codes.Data[b.plan.Offsets[bucket]:b.plan.Offsets[bucket+1]]
	return raw.Slice[int32](codes)[:len(codes)]
}

// countLeaders returns the number of groups that start before each stripe of rows, and then of all.
func (b *buckets[C]) countLeaders() ([]int, error) {
	starts := make([]int, b.plan.Stripes()+1)
	err := b.plan.Each(b.policy, func(s multisplit.Stripe) {
		groups := 0
		for bucket := range b.all {
			groups += b.leaders().count(b.plan.Span(s, bucket))
		}
		starts[s.Index+1] = groups
	})
	for i := range b.plan.Stripes() {
		starts[i+1] += starts[i]
	}
	return starts, err
}

// eachLeader retraces the split, to meet the leaders in the order of their rows. It calls
// use with the first rows and the leaders of some groups, from the given one on.
func (b *buckets[C]) eachLeader(starts []int, use func(group int, rows, leaders []int)) error {
	return b.plan.Each(b.policy, func(s multisplit.Stripe) {
		rows := policy.Borrow[int](b.policy, multisplit.ChunkLen)
		defer rows.Return()
		group, row := starts[s.Index], s.Start()
		s.Retrace(func(places []int) (more bool) {
			n := b.leaders().filter(places, rows.Data, row)
			use(group, rows.Data[:n], places[:n])
			group, row = group+n, row+len(places)
			return group < starts[s.Index+1]
		})
	})
}
