package suffix

import (
	"bytes"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// MoveToFront replaces each byte by its place in a list of all bytes, and then moves it to the front
// of that list. The list starts in rising order. So a run becomes zeros. dst is as long as src, and may be src.
func MoveToFront(p policy.Policy, dst, src []byte) error {
	return chainLists(p, "suffix.MoveToFront", dst, src, followRecent, func(dst, src []byte, link policy.Link[list]) {
		l := link.LookBack(mostRecent(src))
		for i, b := range src {
			place := 0
			if l.bytes[0] != b {
				place = bytes.IndexByte(l.bytes[:], b)
				l.promote(place)
			}
			dst[i] = byte(place)
		}
	})
}

// InverseMoveToFront undoes [MoveToFront]. dst is as long as src, and may be src.
func InverseMoveToFront(p policy.Policy, dst, src []byte) error {
	// A tile moves places about whatever they hold. So it starts from the rising list, and renames the bytes afterwards.
	return chainLists(p, "suffix.InverseMoveToFront", dst, src, rename, func(dst, src []byte, link policy.Link[list]) {
		l := risingList()
		for i, place := range src {
			if place > 0 {
				l.promote(int(place))
			}
			dst[i] = l.bytes[0]
		}
		names := link.LookBack(l)
		for i, b := range dst {
			dst[i] = names.bytes[b]
		}
	})
}

func chainLists(p policy.Policy, fn string, dst, src []byte, join func(state, aggregate list) list, tile func(dst, src []byte, link policy.Link[list])) error {
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)), check.Elementwise(fn, dst, "src", src)); err != nil {
		return err
	}
	_, err := policy.Chain(p, caller{p, fn}.job(len(src)), risingList(), join, func(t policy.Tile, link policy.Link[list]) {
		tile(dst[t.Lo:t.Hi], src[t.Lo:t.Hi], link)
	})
	return err
}

// A list has n distinct bytes.
type list struct {
	bytes [256]byte
	n     int
}

func risingList() (l list) {
	for ; l.n < len(l.bytes); l.n++ {
		l.bytes[l.n] = byte(l.n)
	}
	return l
}

func (l *list) promote(place int) {
	b := l.bytes[place]
	copy(l.bytes[1:], l.bytes[:place])
	l.bytes[0] = b
}

func (l *list) addNew(b byte, seen *[256]bool) {
	if !seen[b] {
		seen[b], l.bytes[l.n], l.n = true, b, l.n+1
	}
}

// mostRecent lists the bytes of src, from the last used.
func mostRecent(src []byte) (l list) {
	var seen [256]bool
	for i := len(src) - 1; i >= 0; i-- {
		l.addNew(src[i], &seen)
	}
	return l
}

// followRecent returns the recent bytes, and then the others in their earlier order.
func followRecent(earlier, recent list) (l list) {
	var seen [256]bool
	for _, part := range [2][]byte{recent.bytes[:recent.n], earlier.bytes[:]} {
		for _, b := range part {
			l.addNew(b, &seen)
		}
	}
	return l
}

func rename(names, places list) list {
	for i, place := range places.bytes {
		places.bytes[i] = names.bytes[place]
	}
	return places
}
