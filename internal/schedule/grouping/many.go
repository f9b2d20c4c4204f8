package grouping

import (
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

const (
	maxBuckets = math.MaxUint8 + 1
	// A key that a random sample meets heavyCount times is heavy. It gets a bucket of its
	// own, which needs no dictionary, so that it does not keep one worker busy alone.
	samples, heavyCount = hashing.Batch, 8
)

// A link takes the place of a code once that has been looked up. It is the place of the
// group's first row, its leader. A leader's own link ends up as the group's number, with the top bit set.
type link interface{ uint32 | uint64 }

// many is the state of numberMany.
type many[C hashing.Code, L link] struct {
	*numbering
	heavy   *dictionary[C]
	hashed  int // the number of buckets that come before those of the heavy keys
	plan    *multisplit.Plan
	codes   []C // by bucket
	leaders placeSet
}

func (m *many[C, L]) link(place int) *L { return raw.Pointer[L](&m.codes[place]) }

// numberMany splits the codes into buckets, links each to its leader, and retraces the split to meet the leaders in order.
func numberMany[C hashing.Code, L link](n *numbering) (err error) {
	p, rows := n.policy, n.keys.Len()
	buckets, codes, leaders := policy.Borrow[uint8](p, rows), policy.Borrow[C](p, rows), policy.Borrow[atomic.Uint64](p, rows/64+1)
	defer buckets.Return()
	defer codes.Return()
	defer leaders.Return()
	clear(leaders.Data)
	m := many[C, L]{numbering: n, heavy: newDictionary[C](p), codes: codes.Data, leaders: leaders.Data}
	defer m.heavy.release()
	if err := once(p, n.fn, m.findHeavy); err != nil {
		return err
	}
	m.hashed = min(n.tiles().Tiles()/2+1, maxBuckets-m.heavy.groups)
	if err := m.classify(buckets.Data); err != nil {
		return err
	}
	m.plan, err = multisplit.Count(p, n.fn, rows, m.hashed+m.heavy.groups, multisplit.StoredBytes(buckets.Data))
	defer m.plan.Release()
	for _, step := range []func() error{m.split, m.linkHashed, m.linkHeavy, m.numberLeaders, m.numberRows} {
		if err == nil {
			err = step()
		}
	}
	return err
}

func (m *many[C, L]) findHeavy() {
	sample := newDictionary[C](m.policy)
	defer sample.release()
	var id [1]int32
	var counts [samples]int
	for range samples {
		row := rand.IntN(m.keys.Len())
		eachBatch(m.policy, m.keys, m.format, row, row+1, func(code []C, _ int) {
			sample.add(id[:], code, row)
			if counts[id[0]]++; counts[id[0]] == heavyCount {
				m.heavy.add(id[:], code, row)
			}
		})
	}
}

func (m *many[C, L]) classify(buckets []uint8) error {
	seed, hashed := hashing.NewSeed(), uint64(m.hashed)
	return m.policy.Run(m.tiles(), func(t policy.Tile) {
		var hashes [hashing.Batch]uint32
		var heavy [hashing.Batch]int32
		eachBatch(m.policy, m.keys, m.format, t.Lo, t.Hi, func(codes []C, row int) {
			hashing.Hash(hashes[:], codes, &seed)
			dst := buckets[row:][:len(codes)]
			for i, h := range hashes[:len(dst)] {
				dst[i] = uint8(uint64(h) * hashed >> 32)
			}
			if m.heavy.groups == 0 {
				return
			}
			m.heavy.find(heavy[:], codes)
			for i, id := range heavy[:len(dst)] {
				light := uint8(id >> 31)
				dst[i] = dst[i]&light | (uint8(hashed)+uint8(id))&^light
			}
		})
	})
}

func (m *many[C, L]) split() error {
	return m.plan.Each(m.policy, func(s multisplit.Stripe) {
		w := multisplit.NewWriter(s, m.codes, tiling.Streams[C](len(m.codes)))
		defer w.Close()
		s.Chunks(func(lo int, buckets []uint16) {
			eachBatch(m.policy, m.keys, m.format, lo, lo+len(buckets), func(codes []C, row int) {
				w.Scatter(codes, buckets[row-lo:][:len(codes)])
			})
		})
	})
}

func (m *many[C, L]) linkHashed() error {
	job := policy.Job{Name: m.fn, N: m.hashed, TileSize: 1}
	dictionaries := make([]*dictionary[C], m.policy.WorkersFor(job))
	defer func() {
		for _, d := range dictionaries {
			d.release()
		}
	}()
	ctx := m.policy.Context()
	return m.policy.WithWorkers(len(dictionaries)).Run(job, func(t policy.Tile) {
		if dictionaries[t.Worker] == nil {
			dictionaries[t.Worker] = newDictionary[C](m.policy)
		}
		d := dictionaries[t.Worker]
		d.reset()
		var ids [hashing.Batch]int32
		for lo, hi := m.plan.Offsets[t.Lo], m.plan.Offsets[t.Hi]; lo < hi && ctx.Err() == nil; lo += hashing.Batch {
			codes := m.codes[lo:min(lo+hashing.Batch, hi)]
			d.add(ids[:], codes, lo)
			leaders := d.rows.Data
			for i, id := range ids[:len(codes)] {
				*raw.Pointer[L](&codes[i]) = L(leaders[id])
			}
		}
		for _, place := range d.rows.Data[:d.groups] {
			m.leaders.add(place)
		}
	})
}

func (m *many[C, L]) linkHeavy() error {
	for bucket := m.hashed; bucket < m.hashed+m.heavy.groups; bucket++ {
		leader := m.plan.Offsets[bucket]
		m.leaders.add(leader)
		if err := m.policy.Run(jobs.Builtin[C](m.fn, m.plan.Offsets[bucket+1]-leader), func(t policy.Tile) {
			for place := leader + t.Lo; place < leader+t.Hi; place++ {
				*m.link(place) = L(leader)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

func (m *many[C, L]) numberLeaders() error {
	starts := make([]int, m.plan.Stripes()+1) // of each stripe's groups
	if err := m.plan.Each(m.policy, func(s multisplit.Stripe) {
		groups := 0
		for bucket := range len(m.plan.Offsets) - 1 {
			groups += m.leaders.count(m.plan.Span(s, bucket))
		}
		starts[s.Index+1] = groups
	}); err != nil {
		return err
	}
	for i := range m.plan.Stripes() {
		starts[i+1] += starts[i]
	}
	if err := m.ids.fit(m.fn, starts[m.plan.Stripes()]); err != nil {
		return err
	}
	m.firsts.Reserve(starts[m.plan.Stripes()])
	return m.plan.Each(m.policy, func(s multisplit.Stripe) {
		rows := policy.Borrow[int](m.policy, multisplit.ChunkLen)
		defer rows.Return()
		group, row := starts[s.Index], s.Start()
		s.Retrace(func(places []int) (more bool) {
			n := 0
			for i, place := range places {
				rows.Data[n] = row + i
				n += m.leaders.has(place)
			}
			for i, first := range rows.Data[:n] {
				*m.link(places[first-row]) = L(group+i) | topBit[L]()
			}
			m.firsts.Put(group, rows.Data[:n])
			group, row = group+n, row+len(places)
			return group < starts[s.Index+1]
		})
	})
}

func topBit[L link]() L { return ^(^L(0) >> 1) }

func (m *many[C, L]) numberRows() error {
	return m.plan.Each(m.policy, func(s multisplit.Stripe) {
		row, codes, top := s.Start(), m.codes, topBit[L]()
		s.Retrace(func(places []int) (more bool) {
			for i, place := range places {
				next := *raw.Pointer[L](&codes[place])
				isLeader := -(next / topBit[L]())
				places[i] = int(L(place)&isLeader | next&^isLeader)
			}
			for i, leader := range places {
				places[i] = int(*raw.Pointer[L](&codes[leader]) &^ top)
			}
			m.ids.storeInts(row, places)
			row += len(places)
			return true
		})
	})
}
