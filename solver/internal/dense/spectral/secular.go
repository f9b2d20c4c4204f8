package spectral

import (
	"math"

	"github.com/godpp/godpp/solver/internal/dense/micro"
)

const epsilon = 0x1p-52

// A secular is the equation 1 + Σ z[i]²/(pole[i] - x) = 0. Its poles are d, or if
// squared the squares of d, and rise strictly. Root j lies above pole j.
type secular struct {
	d, z    []float64
	squared bool
}

// gaps sets dst to the poles from lo on minus pole j, with small relative errors. spare is as long.
func (s secular) gaps(dst, spare []float64, lo, j int) {
	copy(dst, s.d[lo:])
	micro.Shift(dst, -s.d[j])
	if s.squared {
		copy(spare, s.d[lo:])
		micro.Shift(spare, s.d[j])
		micro.ScaleEach(dst, spare)
	}
}

// Interpolation takes about four steps. If it has not finished after patience,
// every other step bisects, which takes at most some 100 more.
const patience, maxSteps = 12, 400

// root returns root j on the scale of d, and sets distances to each pole minus the root.
//
// The root is found as an offset x from the nearer pole, so that every distance
// is accurate. Each step fits one pole to either side: the "middle way" of Li (1994).
func (s secular) root(j int, distances, spare []float64) (root float64, converged bool) {
	origin, last := j, j == len(s.d)-1
	s.gaps(distances, spare, 0, j)
	var lo, hi, width float64
	if last {
		for _, z := range s.z {
			hi += z * z
		}
	} else {
		width = distances[j+1]
		hi = width / 2
	}
	x := hi
	for step := 0; step < maxSteps && !converged; step++ {
		below, belowSlope := micro.PoleSums(s.z[:j+1], distances, x)
		above, aboveSlope := micro.PoleSums(s.z[j+1:], distances[j+1:], x)
		f := 1 + below + above
		if step == 0 && f < 0 && !last {
			origin, x, hi = j+1, -x, 0
			s.gaps(distances, spare, 0, origin)
		}
		if math.Abs(f) <= epsilon*(1-below+above) {
			converged = true
			break
		}
		if f < 0 {
			lo = x
		} else {
			hi = x
		}

		// f is near constant + left/(pole j - x) + right/(pole j+1 - x).
		toLeft, toRight := distances[j]-x, distances[j]+width-x
		left, right := belowSlope*toLeft*toLeft, aboveSlope*toRight*toRight
		if step == 0 && !last {
			left, right = s.z[j]*s.z[j], s.z[j+1]*s.z[j+1]
		}
		var next float64
		switch {
		case last:
			next = left / (f - left/toLeft)
		case origin == j:
			next = twoPoleRoot(f-left/toLeft-right/toRight, left, right, width)
		default:
			next = -twoPoleRoot(left/toLeft+right/toRight-f, right, left, width)
		}
		if converged = step > 0 && math.Abs(next-x) <= epsilon*math.Abs(x) || hi-lo <= 2*epsilon*math.Abs(x); converged {
			break
		}
		if x = next; !(lo < x && x < hi) || step >= patience && step%2 == 0 {
			x = bisect(lo, hi)
		}
	}
	micro.Shift(distances, -x)
	if d := s.d[origin]; s.squared {
		return d + x/(d+math.Sqrt(d*d+x)), converged
	}
	return s.d[origin] + x, converged
}

// twoPoleRoot solves constant - near/x + far/(width - x) = 0 on (0, width).
func twoPoleRoot(constant, near, far, width float64) float64 {
	b, skew := constant*width+near+far, constant*width-near+far
	root := math.Sqrt(skew*skew + 4*near*far)
	if b > 0 {
		return 2 * near * width / (b + root)
	}
	return (b - root) / (2 * constant)
}

// bisect splits an interval on one side of zero, by magnitude if it spans many.
func bisect(lo, hi float64) float64 {
	switch {
	case lo == 0 || hi == 0:
		return (lo + hi) / 64
	case hi > 4*lo && lo > 0 || lo < 4*hi && hi < 0:
		return math.Copysign(math.Sqrt(lo*hi), lo)
	default:
		return (lo + hi) / 2
	}
}
