package main

import (
	"cmp"
	"math"
	"math/bits"
)

// An offset is given a small value.
type offset int

//godpp:compile
func odd(x int32) bool { return x&1 == 1 }

type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) at(i int) { s.y[i] += s.a * s.x[i] }

//godpp:compile
func (s saxpy) rounded(i int) { s.y[i] += float32(s.a * s.x[i]) }

//godpp:compile
func (s saxpy) swap(i int) { s.x[i], s.y[i] = s.y[i], s.x[i] }

//godpp:compile
func (s saxpy) readAfterStore(i int) {
	s.y[i] = 1
	s.y[i] += s.x[i]
}

//godpp:compile
func (s saxpy) positives(i int) {
	if s.x[i] > 0 {
		s.y[i] = s.x[i]
	}
}

//godpp:compile
func (s *saxpy) difference(i int) float32 {
	if i == 0 || i >= len(s.x)-1 {
		return 0
	}
	return s.x[i+1] - s.x[i-1] + s.x[i]
}

//godpp:compile
func (s *saxpy) scaled(i int) float32 { return s.a * s.x[i] }

type shared struct {
	own [200]int64
	k   int64
	y   []int64
}

//godpp:compile
func (s *shared) at(i int) { s.y[i] = s.k + s.y[i]>>1 }

type grid struct {
	width offset
	rows  [][]float64
}

type stencil struct {
	*grid
	taps    [3]float64
	weights []float64
	out     []float64
	name    string
}

//godpp:compile
func (s stencil) at(i int) {
	in, w := s.rows[1], int(s.width)
	sum := in[i-w] + in[w+i] + in[i+2*w-1] + in[i+w/2]
	for k, tap := range s.taps {
		sum += float64(tap * in[i+k-1])
	}
	for k := range 9 {
		sum -= float64(s.weights[k] * s.rows[0][i+k-4])
	}
	s.out[i] = sum + s.weights[w]
}

type mask struct {
	invert bool
	in     []bool
	out    []bool
	levels []uint16
}

//godpp:compile
func (m mask) at(i int) {
	switch level := m.levels[i]; {
	case level > 300 && m.in[i]:
		m.out[i] = !m.invert
	default:
		m.out[i] = m.in[i] != m.invert
	case level == 7:
		m.levels[i]++
		m.levels[i]--
		m.out[i] = true
		return
	}
	m.levels[i] >>= 1
}

type point struct{ x, y float32 }

func (p point) dot(q point) float32 { return float32(p.x*q.x) + float32(p.y*q.y) }
func (p *point) scale(by float32)   { p.x, p.y = p.x*by, p.y*by }

//godpp:compile
func normalize(p point) point {
	if length := float32(math.Sqrt(float64(p.dot(p)))); length > 0 {
		p.scale(1 / length)
	}
	return p
}

type rgb [3]uint8

//godpp:compile
func gray(c rgb) uint8 { return uint8((77*uint16(c[0]) + 150*uint16(c[1]) + 29*uint16(c[2])) >> 8) }

//godpp:compile
func tint(x uint16) rgb { return rgb{2: uint8(x), 0: uint8(x >> 8)} }

type record struct {
	ok    bool
	id    int16
	price float64
	point
	tag int8
}

//godpp:compile
func reprice(r record, by float32) record {
	r.price, r.ok = r.price*float64(by), r.ok && r.y > by
	r.id += int16(r.tag)
	return r
}

type named struct {
	name string
	age  uint32
}

//godpp:compile
func adult(n named) bool { return n.age >= 18 }

type particles struct{ at, velocity []point }

//godpp:compile
func (p particles) move(i int) {
	at := &p.at[i]
	at.x += p.velocity[i].x
	at.y += p.velocity[i].y
}

func clamp[T cmp.Ordered](x, lo, hi T) T { return max(lo, min(x, hi)) }

//godpp:compile
func halve[T int16 | float32](x T) T { return clamp(x, T(-100), 100) / 2 }

var _, _ = halve[int16], halve[float32]

func divide(x, y int32) (quotient, rest int32) {
	quotient, rest = x/y, x%y
	return
}

//godpp:compile
func byZero(x, y int32) uint32 {
	q, r := divide(x, y>>3&0xfff^0x555)
	return uint32(q ^ r)
}

//godpp:compile
func negativeShift(x uint8, n int16) uint8 { return x << (n&0x1ff ^ 0x55 - 1) }

//godpp:compile
func explicitPanic(x uint16) uint16 {
	if x%401 == 400 {
		return x
	} else if x%397 != 396 {
		return -x
	}
	panic("unlucky")
}

//godpp:compile
func escape(c point) (steps uint8) {
	var z point
	for ; steps < 1; steps++ {
		z = c
	}
	for k := 0; k < 6 && z.dot(z) < 4; k++ {
		z = point{y: float32(2*z.x*z.y) + c.y, x: float32(z.x*z.x) - float32(z.y*z.y) + c.x}
		steps++
	}
	return steps
}

//godpp:compile
func labels(x uint32) (sum uint32) {
rows:
	for row := range uint32(3) {
		for column := 0; ; column++ {
			switch x >> (row*8 + uint32(column)*2) & 3 {
			case 0:
				if column < 2 {
					continue
				}
				break
			case 1:
				sum += 100
				fallthrough
			case 2:
				continue rows
			default:
				if row == 1 {
					break rows
				}
			}
			if sum += row + 1; column >= 2 {
				break
			}
		}
	}
	return sum
}

// spill has more values live at once than there are registers.
//
//godpp:compile
func spill(x float64) (sum float64) {
	var powers [24]float64
	for k := range powers {
		x = math.FMA(x, 0.5, float64(k))
		powers[k] = x
	}
	for k := len(powers) - 1; k >= 0; k-- {
		sum = math.FMA(sum, 0.25, powers[k])
	}
	return sum
}

//godpp:compile
func hash(i int) float32 {
	hi, lo := bits.Mul64(uint64(i), 0x9e3779b97f4a7c15)
	return float32(hi^lo) + float32(int32(i)) + float32(uint8(i))
}

//godpp:compile
func seven(float64) int8 { return 7 }
