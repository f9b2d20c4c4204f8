package plan

import "github.com/godpp/godpp/internal/base/raw"

// newRealPlan returns the plan that goes forward from n real numbers to n/2+1 complex ones, and inverts that.
func newRealPlan[F Float](c caller, n int) (plan[F], error) {
	if n%2 == 1 {
		whole, err := newComplexPlan[F](c, n)
		return &oddReal[F]{whole, n}, err
	}
	half, err := newComplexPlan[F](c, n/2)
	if err != nil {
		return nil, err
	}
	r := &evenReal[F]{half, make([]F, n/4*2+2)}
	return r, each(c, n/4+1, 1, loop(func(k int) { r.roots[2*k], r.roots[2*k+1] = root[F](k, n) }))
}

// An evenReal takes each two real numbers as a complex one. The transforms of the even and
// of the odd elements are then the symmetric and the antisymmetric part of the result.
type evenReal[F Float] struct {
	half  plan[F]
	roots []F
}

func (r *evenReal[F]) bytes() int { return r.half.bytes() + len(r.roots)*raw.SizeOf[F]() }
func (r *evenReal[F]) space() int { return r.half.space() }

func (r *evenReal[F]) transform(c caller, dst, src, space []F, d direction[F]) error {
	pairs := len(r.roots)/2 - 1
	if d.sign < 0 {
		n := len(dst)
		if err := each(c, pairs, 1, untangle[F]{dst, src[:n], r.roots, direction[F]{sign: -1, scale: 1}}); err != nil {
			return err
		}
		dst[0], dst[1] = src[0]+src[n], src[0]-src[n]
		return r.half.transform(c, dst, dst, space, d)
	}
	n := len(src)
	if err := r.half.transform(c, dst[:n], src, space, d); err != nil {
		return err
	}
	dst[0], dst[1], dst[n], dst[n+1] = dst[0]+dst[1], 0, dst[0]-dst[1], 0
	return each(c, pairs, 1, untangle[F]{dst[:n], dst[:n], r.roots, direction[F]{sign: 1, scale: 0.5}})
}

// untangle goes between the two spectra. Its items are the pairs of frequencies k and n/2-k, from k = 1 on.
type untangle[F Float] struct {
	dst, src, roots []F
	direction       direction[F]
}

func (s untangle[F]) do(_ caller, lo, hi int) error {
	n, sign, scale := len(s.dst), s.direction.sign, s.direction.scale
	for k := 2 * (lo + 1); k <= 2*hi; k += 2 {
		a, b, w := (*[2]F)(s.src[k:]), (*[2]F)(s.src[n-k:]), (*[2]F)(s.roots[k:])
		evenRe, evenIm, oddRe, oddIm := a[0]+b[0], a[1]-b[1], a[0]-b[0], a[1]+b[1]
		wRe, wIm := w[1], -sign*w[0]
		re, im := oddRe*wRe-oddIm*wIm, oddRe*wIm+oddIm*wRe
		*(*[2]F)(s.dst[k:]) = [2]F{scale * (evenRe + re), scale * (evenIm + im)}
		*(*[2]F)(s.dst[n-k:]) = [2]F{scale * (evenRe - re), scale * (im - evenIm)}
	}
	return nil
}

// An oddReal gives each real number an imaginary part.
type oddReal[F Float] struct {
	whole plan[F]
	n     int
}

func (r *oddReal[F]) bytes() int { return r.whole.bytes() }
func (r *oddReal[F]) space() int { return r.whole.space() + 2*r.n }

func (r *oddReal[F]) transform(c caller, dst, src, space []F, d direction[F]) error {
	work := space[r.whole.space():][:2*r.n]
	if err := each(c, r.n, 1, widen[F]{work, src, d.sign < 0}); err != nil {
		return err
	}
	if err := r.whole.transform(c, work, work, space, d); err != nil {
		return err
	}
	if d.sign < 0 {
		return each(c, r.n, 1, realParts[F]{dst, work})
	}
	work[1] = 0
	return padded[F]{dst: dst, src: work}.run(c)
}

// widen makes complex numbers of real ones, or a whole spectrum of its first half.
type widen[F Float] struct {
	dst, src   []F
	isSpectrum bool
}

func (s widen[F]) do(_ caller, lo, hi int) error {
	for i := lo; i < hi; i++ {
		switch z := (*[2]F)(s.dst[2*i:]); {
		case !s.isSpectrum || i == 0:
			*z = [2]F{s.src[i], 0}
		case 2*i < len(s.src):
			*z = [2]F(s.src[2*i:])
		default:
			mirror := s.src[len(s.dst)-2*i:]
			*z = [2]F{mirror[0], -mirror[1]}
		}
	}
	return nil
}

type realParts[F Float] struct{ dst, src []F }

func (s realParts[F]) do(_ caller, lo, hi int) error {
	for i := lo; i < hi; i++ {
		s.dst[i] = s.src[2*i]
	}
	return nil
}
