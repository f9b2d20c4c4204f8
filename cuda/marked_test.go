//go:build gpu

package cuda

//go:generate go run ../cmd/godppgen -tags gpu

// An element is a type on which every algorithm is tried.
type element[T any] interface {
	comparable
	key() int
	from(i int) T
	then(T) T // associates, and for a struct does not commute
}

func scramble(i int) uint32 { return (uint32(i)*2654435761 ^ uint32(i)>>7) * 40503 }

type (
	small  int8
	medium int32
	// An affine is the map from x to scale*x + shift.
	affine struct{ scale, shift uint32 }
	padded struct {
		tag int8
		affine
	}
	large struct {
		padded
		sums [24]uint64
	}
)

func (x small) key() int           { return int(x) }
func (small) from(i int) small     { return small(scramble(i) >> 9) }
func (x small) then(y small) small { return x + y }

func (x medium) key() int             { return int(x) }
func (medium) from(i int) medium      { return medium(scramble(i)>>9) % 1000 }
func (x medium) then(y medium) medium { return x ^ y }

func (f affine) key() int             { return int(f.shift >> 22) }
func (affine) from(i int) affine      { return affine{scramble(i) | 1, scramble(i + 1)} }
func (f affine) then(g affine) affine { return affine{f.scale * g.scale, f.shift*g.scale + g.shift} }

func (padded) from(i int) padded      { return padded{int8(i), affine{}.from(i)} }
func (f padded) then(g padded) padded { return padded{f.tag, f.affine.then(g.affine)} }

func (large) from(i int) (x large) {
	x.padded, x.sums[i%24] = padded{}.from(i), uint64(i)
	return x
}

func (f large) then(g large) large {
	f.padded = f.padded.then(g.padded)
	for i, sum := range g.sums {
		f.sums[i] += sum
	}
	return f
}

//godpp:compile
func made[T element[T]](i int) (x T) { return x.from(i) }

//godpp:compile
func combined[T element[T]](a, b T) T { return a.then(b) }

//godpp:compile
func doubled[T element[T]](x T) T { return x.then(x) }

//godpp:compile
func isOdd[T element[T]](x T) bool { return x.key()&1 == 1 }

//godpp:compile
func residue[T element[T]](x T) int { return x.key() & 3 }

//godpp:compile
func isAtMost[T element[T]](a, b T) bool { return a.key() <= b.key()+40 }

//godpp:compile
func byKey[T element[T]](a, b T) int { return a.key() - b.key() }

//godpp:compile
func twoInThree[T element[T]](i int) (T, bool) { return made[T](i), i%3 != 0 }

//godpp:compile
func repeats(i int) int { return i & 3 }

//godpp:compile
func repeat[T element[T]](i int, out []T) {
	for k := range out {
		out[k] = made[T](i + k)
	}
}

// functions are the marked functions for one type.
type functions[T any] struct {
	made       func(int) T
	combined   func(a, b T) T
	doubled    func(T) T
	isOdd      func(T) bool
	residue    func(T) int
	isAtMost   func(a, b T) bool
	byKey      func(a, b T) int
	twoInThree func(int) (T, bool)
	repeat     func(int, []T)
}

var (
	smallFunctions = functions[small]{
		made[small], combined[small], doubled[small], isOdd[small], residue[small], isAtMost[small], byKey[small], twoInThree[small], repeat[small],
	}
	mediumFunctions = functions[medium]{
		made[medium], combined[medium], doubled[medium], isOdd[medium], residue[medium], isAtMost[medium], byKey[medium], twoInThree[medium], repeat[medium],
	}
	affineFunctions = functions[affine]{
		made[affine], combined[affine], doubled[affine], isOdd[affine], residue[affine], isAtMost[affine], byKey[affine], twoInThree[affine], repeat[affine],
	}
	paddedFunctions = functions[padded]{
		made[padded], combined[padded], doubled[padded], isOdd[padded], residue[padded], isAtMost[padded], byKey[padded], twoInThree[padded], repeat[padded],
	}
	largeFunctions = functions[large]{
		made[large], combined[large], doubled[large], isOdd[large], residue[large], isAtMost[large], byKey[large], twoInThree[large], repeat[large],
	}
)

//godpp:compile
func shiftOf(f *padded) *uint32 { return &f.shift }

//godpp:compile
func tagOf(f *padded) *int8 { return &f.tag }

//godpp:compile
func hundredOver(x int32) bool { return 100/x > 3 }

type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) at(i int) { s.y[i] += float32(s.a * s.x[i]) }

//godpp:compile
func (s *saxpy) sum(i int) float32 { return s.x[i] + s.y[i] }

//godpp:compile
func (s saxpy) label(segment, lo, hi int) {
	for i := lo; i < hi; i++ {
		s.y[i] += float32(segment)
	}
}

// A table is too large for a kernel's parameters.
type table [2000]int32

//godpp:compile
func (t *table) at(i int) int32 { return t[i%len(t)] }

// A page is too large for the pinned memory that takes a result.
type page struct{ words [300]uint64 }

//godpp:compile
func laterPage(_, b page) page { return b }
