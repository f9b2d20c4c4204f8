package plan

import (
	"math/bits"

	"github.com/godpp/godpp/policy"
)

const (
	// directTaps is the length of a filter up to which direct sums are as fast as transforms.
	directTaps = 8
	// shortestBlock keeps the overlap of a short filter's blocks small.
	shortestBlock = 1024
)

// Convolve writes the full convolution of a and b, which are real or pairs of floats, to dst.
func Convolve[F Float](p policy.Policy, name string, isReal bool, dst, a, b []F) error {
	c := caller{p, name}
	if err := c.begin(); err != nil || len(dst) == 0 {
		return err
	}
	if len(a) < len(b) {
		a, b = b, a
	}
	parts := 2
	if isReal {
		parts = 1
	}
	taps, total := len(b)/parts, len(dst)/parts
	if taps <= directTaps {
		return each(c, total, 1, directSums[F]{dst, a, b, isReal})
	}
	// A single block has room for the whole result, so its input needs no overlap.
	length, overlap := max(1<<bits.Len(uint(4*taps)), shortestBlock), len(b)-parts
	if whole := FastLength(total); whole <= length {
		length, overlap = whole, 0
	}
	pl, err := planFor[F](c, length, isReal)
	if err != nil {
		return err
	}
	spectrum := 2 * length
	if isReal {
		spectrum = length + 2
	}
	response := policy.Borrow[F](p, spectrum)
	defer response.Return()
	s := overlapSave[F]{pl, dst, a, response.Data, parts * length, overlap}
	if err := s.respondTo(c, b, F(1/float64(length))); err != nil {
		return err
	}
	return spread(c, ceilDiv(len(dst), s.block-overlap), s.block, s)
}

// overlapSave filters blocks of the signal that overlap, and drops the start of each, which has wrapped round.
type overlapSave[F Float] struct {
	plan                  plan[F]
	dst, signal, response []F
	block, overlap        int // in floats
}

func (s overlapSave[F]) respondTo(c caller, taps []F, scale F) error {
	loan := policy.Borrow[F](c.Policy, s.plan.space()+s.block)
	defer loan.Return()
	block := loan.Data[s.plan.space():]
	if err := (padded[F]{dst: block, src: taps}).run(c); err != nil {
		return err
	}
	return s.plan.transform(c, s.response, block, loan.Data, direction[F]{sign: 1, scale: scale})
}

func (s overlapSave[F]) do(c caller, lo, hi int) error {
	space, loan := policy.Borrow[F](c.Policy, s.plan.space()), policy.Borrow[F](c.Policy, s.block+len(s.response))
	defer space.Return()
	defer loan.Return()
	block, spectrum, step := loan.Data[:s.block], loan.Data[s.block:], s.block-s.overlap
	for at := lo * step; at < hi*step; at += step {
		if err := (padded[F]{block, s.signal, s.overlap - at}).run(c); err != nil {
			return err
		}
		if err := filter(c, s.plan, block, spectrum, s.response, space.Data); err != nil {
			return err
		}
		if err := (padded[F]{dst: s.dst[at:min(at+step, len(s.dst))], src: block[s.overlap:]}).run(c); err != nil {
			return err
		}
	}
	return nil
}

type directSums[F Float] struct {
	dst, signal, taps []F
	isReal            bool
}

func (s directSums[F]) do(_ caller, lo, hi int) error {
	if s.isReal {
		clear(s.dst[lo:hi])
		for j, tap := range s.taps {
			for k := max(lo, j); k < min(hi, j+len(s.signal)); k++ {
				s.dst[k] += tap * s.signal[k-j]
			}
		}
		return nil
	}
	clear(s.dst[2*lo : 2*hi])
	for j := 0; j < len(s.taps); j += 2 {
		re, im := s.taps[j], s.taps[j+1]
		for k := max(2*lo, j); k < min(2*hi, j+len(s.signal)); k += 2 {
			x := s.signal[k-j:][:2]
			s.dst[k], s.dst[k+1] = s.dst[k]+re*x[0]-im*x[1], s.dst[k+1]+re*x[1]+im*x[0]
		}
	}
	return nil
}
