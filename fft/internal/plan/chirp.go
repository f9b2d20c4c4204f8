package plan

import (
	"math/bits"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
)

// A chirp takes any length, by Bluestein's method (1970). Since 2jk = j² + k² - (k-j)², the transform is a
// convolution between two products with exp(-πi·j²/n). That is padded to a length which is fast.
type chirp[F Float] struct {
	padded *fourStep[F]
	chirp  []F
	filter []F // the transform of the chirp's conjugate, over the padded length
}

// paddedLength returns a length from n up whose factors are nearly all twos.
func paddedLength(n int) int {
	unit := 1 << max(bits.Len(uint(n-1))-4, 0)
	units := ceilDiv(n, unit) // from 9 to 16
	for units == 11 || units == 13 || units == 14 || units == 15 {
		units++
	}
	return units * unit
}

func newChirp[F Float](c caller, n int) (*chirp[F], error) {
	m := paddedLength(2*n - 1)
	padded, err := newFourStep[F](c, m)
	if err != nil {
		return nil, err
	}
	b := &chirp[F]{padded, make([]F, 2*n), make([]F, 2*m)}
	if err := each(c, n, 1, loop(func(j int) {
		high, low := bits.Mul64(uint64(j), uint64(j))
		re, im := root[F](int(bits.Rem64(high, low, 2*uint64(n))), 2*n)
		b.chirp[2*j], b.chirp[2*j+1] = re, im
		for _, at := range [2]int{j, (m - j) % m} {
			b.filter[2*at], b.filter[2*at+1] = re, -im
		}
	})); err != nil {
		return nil, err
	}
	space := policy.Borrow[F](c.Policy, padded.space())
	defer space.Return()
	return b, padded.transform(c, b.filter, b.filter, space.Data, direction[F]{sign: 1, scale: F(1 / float64(m))})
}

func (b *chirp[F]) bytes() int {
	return b.padded.bytes() + (len(b.chirp)+len(b.filter))*raw.SizeOf[F]()
}
func (b *chirp[F]) space() int { return len(b.filter) + b.padded.space() }

func (b *chirp[F]) transform(c caller, dst, src, space []F, d direction[F]) error {
	work, space := space[:len(b.filter)], space[len(b.filter):]
	if err := (product[F]{work[:len(src)], src, b.chirp, d.sign, 1, 1}).run(c); err != nil {
		return err
	}
	if err := (padded[F]{dst: work[len(src):]}).run(c); err != nil {
		return err
	}
	if err := filter(c, b.padded, work, work, b.filter, space); err != nil {
		return err
	}
	return product[F]{dst, work, b.chirp, 1, d.sign, d.scale}.run(c)
}

// filter convolves signal, in place and cyclically, with what response is the transform of, times
// the length. spectrum is as long as response, and is signal itself for a complex plan.
func filter[F Float](c caller, pl plan[F], signal, spectrum, response, space []F) error {
	if err := pl.transform(c, spectrum, signal, space, forward[F]()); err != nil {
		return err
	}
	if err := (product[F]{spectrum, spectrum, response, 1, 1, 1}).run(c); err != nil {
		return err
	}
	return pl.transform(c, signal, spectrum, space, direction[F]{sign: -1, scale: 1})
}
