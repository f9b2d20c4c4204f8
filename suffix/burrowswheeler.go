package suffix

import (
	"math/bits"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// BurrowsWheeler writes the byte before each suffix of text to dst, in the order of the suffixes, from the
// empty one on. The whole text has no such byte, and is left out: primary is its place in that order, which
// the inverse needs. dst is as long as text, and does not overlap it. The cost is that of [Array], and 4 bytes a byte.
func BurrowsWheeler(p policy.Policy, dst, text []byte) (primary int, err error) {
	const fn = "suffix.BurrowsWheeler"
	if err := checkApart(p, fn, dst, "text", text); err != nil {
		return 0, err
	}
	if isShort(text) {
		return lastColumn[int32](caller{p, fn}, dst, text)
	}
	return lastColumn[int64](caller{p, fn}, dst, text)
}

func checkApart(p policy.Policy, fn string, dst []byte, name string, src []byte) error {
	return check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice(name, src)),
		check.SameLen(fn, "dst", dst, name, src),
		check.Disjoint(fn, "dst", dst, name, src))
}

func lastColumn[W index](c caller, dst, text []byte) (primary int, err error) {
	order := policy.Borrow[W](c.Policy, len(text))
	defer order.Return()
	if err := sortBytes(c, order.Data, text); err != nil {
		return 0, err
	}
	whole, err := reduce.Find(c.Policy, order.Data, 0)
	if err != nil {
		return 0, err
	}
	return whole + 1, c.each(len(text), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			switch {
			case i > whole:
				dst[i] = text[order.Data[i]-1]
			case i > 0:
				dst[i] = text[order.Data[i-1]-1]
			default:
				dst[i] = text[len(text)-1]
			}
		}
	})
}

// InverseBurrowsWheeler undoes [BurrowsWheeler]. dst is as long as src, and does not overlap it. If no
// text has that transform, it is an error, and nothing is written. It takes scratch memory of 4 bytes a byte.
func InverseBurrowsWheeler(p policy.Policy, dst, src []byte, primary int) error {
	const fn = "suffix.InverseBurrowsWheeler"
	if err := checkApart(p, fn, dst, "src", src); err != nil {
		return err
	}
	if primary < min(len(src), 1) || primary > len(src) {
		return check.Invalid(fn, "primary is %d, but that of %d bytes is from %d to %[2]d", primary, len(src), min(len(src), 1))
	}
	if isShort(src) {
		return unwind[int32](caller{p, fn}, dst, src, primary)
	}
	return unwind[int64](caller{p, fn}, dst, src, primary)
}

// A walk follows the text backwards, from one byte of src to the next.
type walk[W index] struct {
	at, steps W
	number    int // it started at this multiple of the spacing
}

// unwind cuts the one long walk at evenly spaced bytes of src, which are scattered through the text. It walks
// the pieces once to put them in order, and again to write them (Helman and JáJá's list ranking, 2001).
func unwind[W index](c caller, dst, src []byte, primary int) error {
	if err := c.begin(); err != nil {
		return err
	}
	loan := policy.Borrow[W](c.Policy, len(src))
	defer loan.Return()
	if err := linkBackwards(c, loan.Data, src, primary); err != nil || len(src) == 0 {
		return err
	}
	w := walker[W]{c, loan.Data, 1 << min(bits.Len(uint(tiling.Size()))/2, 8)}
	pieces := make([]walk[W], tiling.Count(len(src), int(w.spacing)))
	if err := w.walkAll(func(walk[W]) {}, func(end walk[W]) { pieces[end.number] = end }); err != nil {
		return err
	}
	ends, left := make([]W, len(pieces)), W(len(src))
	for at := W(0); at >= 0; at = pieces[at/w.spacing].at {
		ends[at/w.spacing], left = left, left-pieces[at/w.spacing].steps
	}
	if left > 0 {
		return check.Invalid(c.name, "src and primary are not the transform of any text: they account for only %d of %d bytes", len(src)-int(left), len(src))
	}
	return w.walkAll(func(k walk[W]) { dst[ends[k.number]-k.steps-1] = src[k.at] }, func(walk[W]) {})
}

// linkBackwards sets links[i] to where src has the byte that comes before src[i] in the text, or to -1 at its start.
func linkBackwards[W index](c caller, links []W, src []byte, primary int) error {
	var firsts [257]W // the place of each byte's first suffix, counting the empty one
	if err := reduce.Bincount(c.Policy, firsts[1:], src); err != nil {
		return err
	}
	firsts[0] = 1
	for b := range 256 {
		firsts[b+1] += firsts[b]
	}
	job := c.job(len(src))
	job.TileSize *= 8 // a tile's counts are large
	_, err := policy.Chain(c.Policy, job, [256]W(firsts[:]), func(places, counts [256]W) [256]W {
		for b, count := range counts {
			places[b] += count
		}
		return places
	}, func(t policy.Tile, link policy.Link[[256]W]) {
		var counts [256]W
		for _, b := range src[t.Lo:t.Hi] {
			counts[b]++
		}
		places := link.LookBack(counts)
		for i, b := range src[t.Lo:t.Hi] {
			place := places[b]
			places[b]++
			if int(place) == primary {
				place = -1
			} else if int(place) > primary {
				place--
			}
			links[t.Lo+i] = place
		}
	})
	return err
}

type walker[W index] struct {
	caller
	links   []W
	spacing W // a power of two
}

// walksAtOnce is how many pieces a worker follows by turns, so that their cache misses overlap.
const walksAtOnce = 16

// walkAll calls visit at each byte of each piece, and end where a piece meets the next or leaves the text.
func (w walker[W]) walkAll(visit, end func(walk[W])) error {
	job := policy.Job{Name: w.name, N: tiling.Count(len(w.links), int(w.spacing)), TileSize: 16 * walksAtOnce}
	return jobs.Try(w.Policy, job, func(lo, hi int) error {
		walks := make([]walk[W], 0, walksAtOnce)
		for round := 1; lo < hi || len(walks) > 0; round++ {
			for ; lo < hi && len(walks) < walksAtOnce; lo++ {
				walks = append(walks, walk[W]{at: W(lo) * w.spacing, number: lo})
			}
			for i := len(walks) - 1; i >= 0; i-- {
				k := &walks[i]
				visit(*k)
				if k.at, k.steps = w.links[k.at], k.steps+1; k.at < 0 || k.at&(w.spacing-1) == 0 {
					end(*k)
					*k, walks = walks[len(walks)-1], walks[:len(walks)-1]
				}
			}
			if round%(1<<14) == 0 && w.Context().Err() != nil { // a regular text can have a few long pieces
				return w.Context().Err()
			}
		}
		return nil
	})
}
