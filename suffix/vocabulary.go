package suffix

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// The stretches of most texts are like words: a few occur again and again. To collect those in a hash
// table and sort them is several times faster than an induced sort, which misses the cache at every byte.

// A term is one distinct stretch.
type term[W index] struct {
	key       uint64 // its length and its bytes, or their hash
	at, count W      // where it first occurs, and how often
}

// A vocabulary has a table for each worker, side by side.
type vocabulary[W index] struct {
	text       []byte
	lms        lmsSet
	slots      []term[W]
	tableBits  int
	multiplier uint64 // random, so that no text can be made to collide
	seed       maphash.Seed
}

// stretchesPerSlot bounds the tables. A text that fills half of one is left to the induced sort.
// It is a variable so that tests can shrink it.
var stretchesPerSlot = 8

// nameByVocabulary writes the text of names, and returns where each name's bucket starts. It returns nil if the stretches vary too much.
func nameByVocabulary[W index](c caller, names []W, text []byte, lms lmsSet) (starts []W, err error) {
	c.Policy = c.WithWorkers(c.Workers())
	job := c.wordJob(len(lms))
	v := vocabulary[W]{text: text, lms: lms, multiplier: rand.Uint64() | 1, seed: maphash.MakeSeed()}
	v.tableBits = bits.Len(uint(len(names)/stretchesPerSlot/c.Workers())) - 1
	if v.tableBits < 2 {
		return nil, nil
	}
	slots := policy.Borrow[term[W]](c.Policy, c.Workers()<<v.tableBits)
	defer slots.Return()
	v.slots = slots.Data
	if err := c.each(len(v.slots), func(lo, hi int) { clear(v.slots[lo:hi]) }); err != nil {
		return nil, err
	}
	var full atomic.Bool
	used := make([]int, c.Workers())
	if err := c.Run(job, func(t policy.Tile) {
		if !full.Load() {
			if used[t.Worker] = v.collect(names, t, used[t.Worker]); used[t.Worker] >= v.room() {
				full.Store(true)
			}
		}
	}); err != nil || full.Load() {
		return nil, err
	}
	if starts, err = v.number(c); err != nil {
		return nil, err
	}
	return starts, c.each(len(names), func(lo, hi int) {
		for i, slot := range names[lo:hi] {
			names[lo+i] = v.slots[slot].count
		}
	})
}

func (v *vocabulary[W]) room() int { return 1 << (v.tableBits - 1) }

// stretch returns the bytes from an LMS suffix up to and with the next. The last runs to the end of the text.
func (v *vocabulary[W]) stretch(at int) (s []byte, isLast bool) {
	if next := v.lms.next(at); next >= 0 {
		return v.text[at : next+1], false
	}
	return v.text[at:], true
}

// collect writes the slot of each of a tile's stretches, until its worker's table is full. It returns how many slots are in use.
func (v *vocabulary[W]) collect(slotOf []W, t policy.Tile, used int) int {
	const hashed, last = 8 << 56, 9 << 56 // in place of a length
	first, mask := t.Worker<<v.tableBits, 1<<v.tableBits-1
	v.lms.each(t.Lo, t.Hi, func(rank, at int) {
		var key uint64
		s, isLast := v.stretch(at)
		switch {
		case used >= v.room():
			return
		case isLast:
			key = last
		case len(s) < 8 && at+8 <= len(v.text):
			key = binary.LittleEndian.Uint64(v.text[at:])&(1<<(8*len(s))-1) | uint64(len(s))<<56
		default:
			key = maphash.Bytes(v.seed, s)>>8 | hashed
		}
		high, low := bits.Mul64(key, v.multiplier)
		for i := int((high ^ low) * v.multiplier >> 32); ; i++ {
			slot := &v.slots[first+i&mask]
			if slot.key == 0 {
				slot.key, slot.at, used = key, W(at), used+1
			} else if slot.key != key || key >= hashed && v.compare(int(slot.at), at) != 0 {
				continue
			}
			slot.count++
			slotOf[rank] = W(first + i&mask)
			return
		}
	})
	return used
}

// compare orders two stretches as their suffixes. Where one ends first, its last byte starts a suffix of type S
// and the other's one of type L, which is smaller. Only the end of the text is smaller than anything.
func (v *vocabulary[W]) compare(i, j int) int {
	a, aIsLast := v.stretch(i)
	b, bIsLast := v.stretch(j)
	shared := min(len(a), len(b))
	switch order := bytes.Compare(a[:shared], b[:shared]); {
	case order != 0 || i == j:
		return order
	case aIsLast && len(a) == shared:
		return -1
	case bIsLast && len(b) == shared:
		return 1
	}
	return cmp.Compare(len(b), len(a))
}

// leading returns a number that never contradicts compare, and mostly decides it.
func (v *vocabulary[W]) leading(at int) uint64 {
	s, isLast := v.stretch(at)
	var padded [8]byte
	if !isLast {
		padded = [8]byte{255, 255, 255, 255, 255, 255, 255, 255}
	}
	copy(padded[:], s)
	return binary.BigEndian.Uint64(padded[:])
}

// number sorts the terms, replaces the count of each by its name, and returns where the names' buckets start.
func (v *vocabulary[W]) number(c caller) (starts []W, err error) {
	type listed struct {
		leading  uint64
		at, slot W
	}
	terms, err := compact.FromTiles(c.Policy, nil, len(v.slots), func(out []listed, lo, hi int) []listed {
		for i, t := range v.slots[lo:hi] {
			if t.key != 0 {
				out = append(out, listed{v.leading(int(t.at)), t.at, W(lo + i)})
			}
		}
		return out
	})
	if err != nil {
		return nil, err
	}
	compare := func(a, b listed) int {
		if a.leading != b.leading {
			return cmp.Compare(a.leading, b.leading)
		}
		return v.compare(int(a.at), int(b.at))
	}
	if err := sort.Func(c.Policy, terms, compare); err != nil {
		return nil, err
	}
	starts = make([]W, 1, len(terms)+1)
	err = c.inTurn(len(terms), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if i == 0 || compare(terms[i-1], terms[i]) != 0 { // several workers may have met it
				starts = append(starts, starts[len(starts)-1])
			}
			count := &v.slots[terms[i].slot].count
			starts[len(starts)-1] += *count
			*count = W(len(starts) - 2)
		}
	})
	return starts, err
}
