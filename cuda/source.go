package cuda

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/godpp/godpp/internal/backend"
)

// A source is a backend.Source whose function is bound.
type source struct {
	backend.Source
	inputs  []*operand // sources of one call share those that are the same slice
	f       *function
	indexed bool   // f takes the index after the elements
	applied string // C++ in i and x that stands in for f, if not empty
}

// load binds the functions of sources, and then funcs, whose bound forms it also
// returns. It takes the place of bind, so outputs are the call's other slices.
func (c *call) load(sources []backend.Source, funcs []backend.Func, outputs ...backend.Array) ([]source, []*function) {
	all, arrays := make([]backend.Func, len(sources)), outputs
	for i, s := range sources {
		all[i], arrays = s.Func, append(arrays, s.Inputs...)
	}
	for _, a := range arrays {
		c.require(a.NeedPlain(c.fn, a.Name))
	}
	bound, loaded := c.bind(append(all, funcs...), arrays...), make([]source, len(sources))
	var known []*operand
	for i, s := range sources {
		if loaded[i] = (source{Source: s, f: bound[i]}); s.Kind != backend.NoSource {
			c.require(s.NeedPlain(c.fn, "the result"))
		}
		for _, a := range s.Inputs {
			at := slices.IndexFunc(known, func(o *operand) bool { return o.Address == a.Address && o.Len == a.Len && o.Type == a.Type })
			if at < 0 {
				at, known = len(known), append(known, new(c.use(a)))
			}
			loaded[i].inputs = append(loaded[i].inputs, known[at])
		}
	}
	return loaded, bound[len(sources):]
}

// loadOne is load for a call with one source and no other function.
func (c *call) loadOne(s backend.Source, outputs ...backend.Array) source {
	loaded, _ := c.load([]backend.Source{s}, nil, outputs...)
	return loaded[0]
}

func sourceOf(kind backend.SourceKind, e backend.Elem, inputs ...*operand) source {
	return source{Source: backend.Source{Elem: e, Len: inputs[0].Len, Kind: kind}, inputs: inputs}
}

func stored(o operand) source { return sourceOf(backend.Stored, o.Elem, &o) }

// mapped returns the source whose elements are a C++ expression in those of s, which is x.
func (c *call) mapped(e backend.Elem, s source, expression string) source {
	m := sourceOf(backend.Mapped, e, new(c.elements(s)))
	m.applied = expression
	return m
}

// cType names a C++ type for elements that lie at each of the given addresses.
func cType(e backend.Elem, addresses ...word) string {
	if alignment := alignmentOf(e, addresses...); alignment != e.Size || alignment > 8 {
		return fmt.Sprintf("Bytes<%d, %d>", e.Size, alignment)
	}
	return "u" + strconv.Itoa(8*e.Size)
}

// alignmentOf returns the greatest power of two, up to 16, that divides the size and the addresses.
func alignmentOf(e backend.Elem, addresses ...word) int {
	all := uint64(e.Size | 16)
	for _, address := range addresses {
		all |= uint64(address)
	}
	return 1 << bits.TrailingZeros64(all)
}

// array returns a pointer to the elements of o. It is the same for each use, so the compiler can share loads.
func (p *program) array(o *operand) string {
	if p.arrays == nil {
		p.arrays = map[*operand]string{}
	}
	if p.c.reserve(o); p.arrays[o] == "" {
		p.arrays[o] = p.pointer(cType(o.Elem, o.ptr), o.ptr)
	}
	return p.arrays[o]
}

// lazy returns a Lazy of compiled.cuh for s, which is of a kind that needs no kernel of its own.
func (p *program) lazy(s source) string {
	load, args, t := "i", "i", cType(s.Elem)
	switch in := s.inputs; {
	case s.Kind == backend.Differences || s.Kind == backend.FuncRuns:
		load = fmt.Sprintf("pair(%s[i - (i > 0)], %[1]s[i])", p.array(in[0]))
	case len(in) == 1:
		load, args = p.array(in[0])+"[i]", "x"
	case len(in) == 2:
		load, args = "pair("+p.array(in[0])+"[i], "+p.array(in[1])+"[i])", "x.first, x.second"
	}
	if s.indexed {
		args += ", i"
	}
	apply := "x"
	switch f := p.function(s.f); {
	case s.applied != "":
		apply = s.applied
	case s.Kind == backend.Counting:
		apply = t + "(i)"
	case s.Kind == backend.Differences:
		apply = fmt.Sprintf("i == 0 ? as<%s>(x.second) : as<%[1]s>(%s(x.second, x.first))", t, f)
	case s.Kind == backend.FuncRuns:
		apply = "i == 0 || !" + f + "(x.first, x.second)"
	case s.Kind == backend.Signs:
		apply = "signClass(" + f + "(x))"
	case s.Negated:
		apply = "!" + f + "(" + args + ")"
	case s.Kind == backend.Mapped:
		apply = f + "(" + args + ")"
	}
	return "lazy([&](i64 i) { return " + load + "; }, [&](i64 i, const auto& x) { return as<" + t + ">(" + apply + "); })"
}

// inputsOf returns each input of sources once.
func inputsOf(sources ...source) (inputs []*operand) {
	for _, s := range sources {
		for _, in := range s.inputs {
			if !slices.Contains(inputs, in) {
				inputs = append(inputs, in)
			}
		}
	}
	return inputs
}

// itemsIn returns how many elements of the given size fit in bytes: a power of two from 1 to most.
func itemsIn(bytes, size, most int) int {
	return min(1<<bits.Len(uint(bytes/max(size, 1)/2)), most)
}

// batchOf returns how many elements of sources, up to most, a thread's registers can load at once.
func batchOf(most int, sources ...source) int {
	size := 0
	for _, in := range inputsOf(sources...) {
		size += max(in.Size, 4)
	}
	if slices.ContainsFunc(sources, func(s source) bool { return s.Kind == backend.Differences || s.Kind == backend.FuncRuns }) {
		size *= 2
	}
	return itemsIn(64, max(size, 4), most)
}

// elements returns those of s on the card, making them in scratch memory unless they are stored.
func (c *call) elements(s source) operand {
	if s.Kind == backend.Stored {
		c.fetch(s.inputs...)
		return *s.inputs[0]
	}
	made := c.scratchFor(s.Elem, s.Len)
	c.store(made, s)
	return made
}

// store sets dst to the elements of s.
func (c *call) store(dst operand, s source) {
	if c.err != nil {
		return
	}
	switch s.Kind {
	case backend.Stored:
		c.transfer(dst, *s.inputs[0])
	case backend.Tested:
		f := c.kernel("mark_" + s.inputs[0].wordType())
		c.input(s.inputs...)
		c.output(&dst)
		c.inPieces(s.Len, func(lo, hi int) { c.launch(f, batchesIn(hi-lo), s.withTest(lo, hi, dst.at(lo))...) })
	case backend.EqualRuns, backend.Rows:
		c.markHeads(dst, s)
	default:
		if s.Kind == backend.Differences && overlap(dst, *s.inputs[0]) {
			s.inputs = []*operand{new(c.clone(*s.inputs[0]))}
		}
		c.storeEach(c.newProgram(), &dst, "assign(out[i], x);", s)
	}
}

// storeEach runs a statement for each element x of sources[0], in which i is its index and out is
// dst. The other sources are those that the statement reads. Host slices cross the bus meanwhile.
func (c *call) storeEach(p *program, dst *operand, statement string, sources ...source) {
	p.compile("threads", fmt.Sprintf("auto* const out = %s;\nforElements<%d>(lo, hi, %s, [&](i64 i, auto x) { %s });",
		p.array(dst), batchOf(4, sources[0]), p.lazy(sources[0]), statement))
	c.input(inputsOf(sources...)...)
	c.output(dst)
	c.inPieces(dst.Len, func(lo, hi int) { p.launch(batchesIn(hi-lo), lo, hi) })
}

// withTest returns args and then TEST_PARAMS of filter.cuh, for the elements [lo, hi) of a Tested source.
func (s source) withTest(lo, hi int, args ...word) []word {
	src := s.inputs[0]
	return append(args, src.at(lo), word(hi-lo), wordOf(s.Lo), wordOf(s.Hi), src.flip(false), flag(src.IsFloat()), flag(s.Inside))
}

// wordOf returns the first 8 bytes of a value as a kernel's argument.
func wordOf(bytes []byte) (w word) {
	for _, b := range slices.Backward(bytes[:min(len(bytes), 8)]) {
		w = w<<8 | word(b)
	}
	return w
}
