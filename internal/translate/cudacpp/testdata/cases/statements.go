package cases

import "cmp"

//godpp:compile
func Index(a, b, c uint64, out []uint64) {
	array := [3]uint64{1, 2, 3}
	switch c % 4 {
	case 0:
		out[a] = 1
	case 1:
		out[int(a)] = 2
	case 2:
		out[0] = array[int8(a)]
	default:
		out[0], out[int(a)], out[uint8(b)] = 3, 4, 5
	}
}

//godpp:compile
func Reslice(a, b, c uint64, out []uint64) {
	var array [9]uint64
	s, p, i, j := out[1:4:9], &array, int(a), int(b)
	switch c % 10 {
	case 0:
		s = s[i:j]
	case 1:
		s = s[a:]
	case 2:
		s = s[:b]
	case 3:
		s = s[1:i:j]
	case 4:
		s = s[i:2:j]
	case 5:
		s = array[i:j]
	case 6:
		s = p[:a:b]
	case 7:
		s = array[i:]
	case 8:
		out[20] = [3]uint64(s[:a%5])[2]
	default:
		s = nil
	}
	for i := range s {
		s[i] = uint64(i) + 1
	}
	ints(&log{out: out[10:]}, len(s), cap(s), int(array[2]), len(p))
	if s == nil {
		out[0] = 7
	}
}

//godpp:compile
func CopyAndClear(a, b, c uint64, out []uint64) {
	for i := range out {
		out[i] = uint64(i)
	}
	out[31] = uint64(copy(out[a%9:12], out[b%9:14]))
	clear(out[20 : 20+c%5])
	copy(out[26:], []uint64{2: a, b, 0: c})
}

//godpp:compile
func Panics(a, b, _ uint64, out []uint64) {
	var p *uint64
	switch out[0] = 1; {
	case a == 1:
		panic("one \"1\"\n")
	case a == 2:
		panic(int(b))
	case a > 7:
		p = &out[1]
	}
	*p = 2
}

func bump(p *int) int {
	*p++
	return *p
}

func three(x int) (a, b int, c bool) {
	if a = x; x > 2 {
		return
	}
	b, c = 1, true
	return b, a, c
}

func spread(a, b int, c bool) int {
	if c {
		return a - b
	} else {
		return a + b
	}
}

//godpp:compile
func Order(a, b, _ uint64, out []uint64) {
	l, i, x := &log{out: out}, int(a%4), [8]int{}
	ints(l, bump(&i)*10+bump(&i), spread(three(bump(&i))))
	i = int(b % 3)
	i, x[i] = 5, 6
	x[0], x[0] = 1, 2
	x[1], x[2], x[3] = x[3], x[1], x[2]
	l.bool(a > 2 && bump(&i) > 5 || b < 8 && x[b] == 0)
	x[bump(&i)%8] += 3
	for i, x[i%8] = range [3]int{7, 8, 9} {
	}
	p, q := &x[0], &x[1]
	p, *p = q, 40
	ints(l, i, *p)
	ints(l, x[:]...)
}

//godpp:compile
func Loops(a, b, _ uint64, out []uint64) {
	l, n := &log{out: out}, 0
outer:
	for i := range uint8(a % 5) {
		for j, k := 0, 5; out[j] != 99 && j < k; j, k = j+1, k-1 {
			switch uint64(j) {
			case b:
				continue outer
			case b - 1, b - 2:
				continue
			default:
				n++
				fallthrough
			case a - 2:
				if n > 2 {
					break
				}
				n += 10
				fallthrough
			case a - 3:
				if b == 7 {
					break outer
				}
			}
			ints(l, int(i), j, n)
		}
		i += 2
		n += int(i)
	}
	array := [3]int{1, 2, 3}
	for i, x := range array {
		array[2] += x + i
	}
	for _, x := range &array {
		array[2] += x
	}
	s := array[:]
	for _, x := range s {
		s, n = s[:1], n+x
	}
	for i := 0; i < 3; _ = bump(&i) {
		p := &i
		n += *p
	}
	for range int8(b) % 4 {
		n := n + 1
		l.word(uint64(n))
	}
	for {
		if n++; n%4 == 0 {
			break
		} else if x := out[n&3]; x == 1 {
			n += 4
		}
	}
	ints(l, n, array[2])
}

type (
	point struct{ x, y int16 }
	label struct{}
	shape struct {
		label
		point
		_      int8
		weight [2]float32
		none   [0]int64
	}
	moved        struct{ *point }
	stack[T any] struct {
		items [4]T
		n     int
	}
	summer interface{ sum() int16 }
)

func (p point) sum() int16      { return p.x + p.y }
func (p *point) shift(by int16) { p.x += by }
func (*label) id() int16        { return 9 }

func (s *stack[T]) push(x T) {
	s.items[s.n] = x
	s.n++
}

func sumOf[S summer](s S) int16 { return s.sum() }

func larger(p, q *point) *point {
	if p.sum() < q.sum() {
		return q
	}
	return p
}

//godpp:compile
func Structs(a, b, c uint64, out []uint64) {
	l := &log{out: out}
	s := shape{point: point{y: int16(a)}, weight: [2]float32{1: single(b)}}
	t, p := s, new(point{int16(b), 1})
	l.bool(s == t)
	s.shift(2)
	moved{p}.shift(3)
	(*point).shift(&t.point, 4)
	larger(p, &s.point).y++
	s.point = point{s.y, s.x}
	s.label = label{}
	ints(l, s.x, s.y, t.sum(), sumOf(s), sumOf(p), point.sum(*p), s.id(), cmp.Or(point{}, *p).x, struct{ x, y int16 }(*p).y)
	l.bool([2]point{*p} != [2]point{{4, 1}})
	var points stack[point]
	for range c % 6 {
		points.push(*p)
	}
	for _, p := range []*point{{1, 2}, &points.items[1]} {
		ints(l, p.x)
	}
}

type float_ struct{ this, EOF, i32, point int }

func class(new, λ, _x, linux, t1 int) (fault int) { return new + 2*λ + 3*_x + linux + t1 }

//godpp:compile
func Names(a, b, _ uint64, out []uint64) {
	out[0] = uint64(point{1, 2}.y)
	point, template := float_{1, 2, 3, int(a)}, int(b)
	{
		template, point := point.point, template
		out[1] = uint64(class(template, point, 1, 2, 3))
	}
	out[point.EOF+point.i32] = uint64(point.this)
}
