package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"unsafe"
)

// A trial is one call of a vector form. All that it may touch lies in the arena, between guard bytes.
type trial struct {
	*rand.Rand
	n       int
	hostile bool // slices may be short or overlap, and pointers nil
	used    int
	regions []reflect.Value
}

const margin = 24 // elements that an offset may reach beyond the range

var (
	arena    = unsafe.Slice((*byte)(unsafe.Pointer(new([1 << 19]uint64))), 8<<19)
	failures int
)

var floatEdges = []float64{
	0, 1, 0.5, 1.5, 2.5, 0.49999999999999994, 3, 127, 128, 255.9, 256, 32768, 65535.5, 1 << 23, 1<<24 + 1,
	1<<31 - 0.5, 1 << 31, 1<<31 + 1, 1<<32 - 1, 1 << 32, 1<<52 - 0.5, 1<<52 + 1, 1 << 53, 1<<63 - 1024, 1 << 63, 1<<63 + 1<<40, 1 << 64,
	math.MaxFloat32, math.MaxFloat64, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64, math.Inf(1), math.NaN(),
}

func (t *trial) integer(width int) uint64 {
	var x uint64
	switch t.IntN(5) {
	case 0:
		x = t.Uint64N(70)
	case 1:
		x = 1<<t.IntN(width) + t.Uint64N(3) - 1
	case 2: // at or near a tie, once it is a float
		top := t.IntN(width)
		x = 1<<top + 1<<top>>[]int{24, 53}[t.IntN(2)]*(1+2*t.Uint64N(2)) + t.Uint64N(3) - 1
	case 3:
		x = t.Uint64() >> t.IntN(64)
	default:
		return t.Uint64()
	}
	if t.IntN(3) == 0 {
		return -x
	}
	return x
}

func (t *trial) float() float64 {
	sign := float64(1 - 2*t.IntN(2))
	switch t.IntN(4) {
	case 0:
		return math.Copysign(floatEdges[t.IntN(len(floatEdges))], sign)
	case 1:
		return sign * float64(t.IntN(9)) / 2
	case 2:
		return sign * math.Ldexp(t.Float64(), t.IntN(70))
	}
	return t.NormFloat64()
}

// walk visits what v is made of, unexported fields included.
func walk(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			walk(reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem(), visit)
		}
	case reflect.Array:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	default:
		visit(v)
	}
}

func (t *trial) fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[offset]():
		v.SetInt(t.Int64N(margin / 4))
	case kind == reflect.Bool:
		v.SetBool(t.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(t.integer(v.Type().Bits())))
	case v.CanUint():
		v.SetUint(t.integer(v.Type().Bits()))
	case v.CanFloat():
		v.SetFloat(t.float())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Slice:
		v.Set(t.slice(v.Type(), 2))
	case kind == reflect.Slice && t.hostile && t.IntN(4) == 0:
		v.Set(t.slice(v.Type(), t.IntN(t.n+2*margin)>>t.IntN(8)))
	case kind == reflect.Slice:
		v.Set(t.slice(v.Type(), t.n+2*margin))
		if t.hostile {
			v.Set(t.alias(v, t.IntN(2)*t.IntN(margin)))
		}
	case kind == reflect.Pointer && (!t.hostile || t.IntN(8) > 0):
		v.Set(t.slice(reflect.SliceOf(v.Type().Elem()), 1).Index(0).Addr())
	default:
		v.SetZero()
	}
}

func (t *trial) slice(typ reflect.Type, n int) reflect.Value {
	t.used += 64 + typ.Elem().Align()*t.IntN(4)
	t.used -= t.used % typ.Elem().Align()
	s := reflect.SliceAt(typ.Elem(), unsafe.Pointer(&arena[t.used]), n).Convert(typ)
	t.used += n * int(typ.Elem().Size())
	for i := range n {
		walk(s.Index(i), t.fill)
	}
	t.regions = append(t.regions, s)
	return s
}

// alias returns s, or some earlier slice of its type, from an index on.
func (t *trial) alias(s reflect.Value, from int) reflect.Value {
	for _, earlier := range t.regions {
		if earlier.Type() == s.Type() && earlier.Len() > from && t.IntN(2) == 0 {
			return earlier.Slice(from, earlier.Len())
		}
	}
	return s
}

// outcome returns the arena, with all NaNs made alike and no padding.
func (t *trial) outcome() []byte {
	out := bytes.Clone(arena[:t.used+256])
	for _, s := range t.regions {
		in := func(v reflect.Value, size int) []byte {
			return out[v.UnsafeAddr()-uintptr(unsafe.Pointer(&arena[0])):][:size]
		}
		kind := s.Type().Elem().Kind()
		for i := 0; i < s.Len() && kind >= reflect.Float32; i++ {
			clear(in(s.Index(i), int(s.Type().Elem().Size())))
			walk(s.Index(i), func(v reflect.Value) {
				if v.CanFloat() && math.IsNaN(v.Float()) {
					copy(in(v, 3), "NaN")
				} else {
					size := int(v.Type().Size())
					copy(in(v, size), unsafe.Slice((*byte)(v.Addr().UnsafePointer()), size))
				}
			})
		}
	}
	return out
}

// plain applies the function from an element on, and returns the one that panics, or n.
func (t *trial) plain(from int, apply func(k int)) (k int) {
	defer func() { _ = recover() }()
	for k = from; k < t.n; k++ {
		apply(k)
	}
	return k
}

// run returns how many elements the vector form did, and how many it could have.
func (t *trial) run(loops reflect.Value, form string) (done, possible int, err error) {
	walk(loops.Elem(), t.fill)
	if s, ok := loops.Interface().(*godppSharedAt); ok && s.receiver != nil && t.hostile {
		s.receiver.y = s.receiver.own[:]
	}
	var f reflect.Value
	func() {
		defer func() { _ = recover() }() // a nil pointer has no method values to call
		f = loops.MethodByName("Func").Call(nil)[0]
	}()
	method, lo := loops.MethodByName(form+"AVX2"), margin/2+t.IntN(4)
	if t.hostile {
		lo -= t.IntN(margin)
	} else if loops.Elem().NumField() == 0 {
		lo = int(t.integer(64)) >> 1
	}
	var args []reflect.Value
	for i := 0; i < method.Type().NumIn() && method.Type().In(i).Kind() == reflect.Slice; i++ {
		s := t.slice(method.Type().In(i), t.n)
		if i > 0 && s.Type() == args[0].Type() && t.IntN(3) == 0 {
			s = args[0]
		} else if other := t.alias(s, max(lo, 0)); form == "Tabulate" && t.hostile && other.Len() >= t.n {
			s = other.Slice(0, t.n)
		}
		args = append(args, s)
	}
	var apply func(k int)
	switch form {
	case "Each":
		each := f.Interface().(func(int))
		args, apply = []reflect.Value{reflect.ValueOf(lo), reflect.ValueOf(lo + t.n)}, func(k int) { each(lo + k) }
	case "Tabulate":
		args = append(args, reflect.ValueOf(lo))
		apply = func(k int) { args[0].Index(k).Set(f.Call([]reflect.Value{reflect.ValueOf(lo + k)})[0]) }
	default:
		apply = func(k int) {
			var operands []reflect.Value
			for _, s := range args[1:] {
				operands = append(operands, s.Index(k))
			}
			args[0].Index(k).Set(f.Call(operands)[0])
		}
	}

	before := bytes.Clone(arena[:t.used+256])
	possible = t.plain(0, apply)
	want := t.outcome()
	copy(arena, before)
	if done = int(method.Call(args)[0].Int()); done < 0 || done > possible {
		return done, possible, fmt.Errorf("did %d elements, and Go does %d of %d", done, possible, t.n)
	}
	t.plain(done, apply)
	if got := t.outcome(); !bytes.Equal(got, want) {
		return done, possible, t.difference(before, got, want)
	}
	return done, possible, nil
}

func (t *trial) difference(before, got, want []byte) error {
	at := 0
	for got[at] == want[at] {
		at++
	}
	start := func(s reflect.Value) int { return int(s.Pointer() - uintptr(unsafe.Pointer(&arena[0]))) }
	for _, s := range t.regions {
		if size := int(s.Type().Elem().Size()); start(s) <= at && at < start(s)+s.Len()*size {
			k := (at - start(s)) / size
			text := fmt.Sprintf("element %d has the bytes %x, not %x; before, the slices had", k, got[start(s)+k*size:][:size], want[start(s)+k*size:][:size])
			copy(arena, before)
			for _, other := range t.regions {
				if k < other.Len() {
					text += fmt.Sprint(" ", other.Index(k))
				}
			}
			return fmt.Errorf("%s", text)
		}
	}
	return fmt.Errorf("the guard byte at %d has changed", at)
}

// check compares a form with the plain function, on n elements and then on short and awkward inputs.
func check(name, form string, loops any, n int) {
	for i := range 24 {
		t := &trial{Rand: rand.New(rand.NewPCG(seed, uint64(i))), n: n, hostile: i >= 4}
		if i > 0 {
			t.n = t.IntN(200)
		}
		done, possible, err := t.run(reflect.ValueOf(loops), form)
		// No step is longer than 128.
		if err == nil && !t.hostile && done <= possible-128 && !(fused && done == 0) {
			err = fmt.Errorf("did only %d elements of %d", done, possible)
		}
		if err != nil {
			fmt.Printf("%s: %s, trial %d: %v\n", name, form, i, err)
			failures++
			return
		}
	}
}

func main() {
	for i := range arena {
		arena[i] = 0xa5
	}
	checkAll()
	os.Exit(min(failures, 1))
}
