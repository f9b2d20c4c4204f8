package avx2

import (
	"fmt"
	"slices"

	"github.com/godpp/godpp/internal/translate/dataflow"
)

const (
	halfBytes = vectorBytes / 2
	lineBytes = 64
	// pageBytes is how far ahead to read: the processor's own prefetcher stops at the end of a page.
	pageBytes = 4096
	// cleared is the index for which VPSHUFB gives 0.
	cleared = 0x80
)

// iteration emits the loop's body. It stores nothing until it has loaded everything, and knows that no element panics.
func (e *emitter) iteration() {
	e.prefetch()
	if stop := e.loop.Stop; !stop.Is(0) {
		size := e.width(stop)
		panics := e.part(stop, size, 0)
		for k := 1; k < e.partCount(size); k++ {
			panics = e.binary("VPOR", panics, e.part(stop, size, k))
		}
		e.note = "leave a panic to the Go code"
		e.do("VPTEST %y, %y", panics, panics)
		e.do("JNZ finish")
	}
	var writes []write
	for _, s := range e.loop.Streams {
		if len(s.Stores) > 0 && s.Stores[0].Value.Type.Size == s.Size {
			writes = append(writes, e.storeNumbers(s)...)
		} else if len(s.Stores) > 0 {
			writes = append(writes, e.storeFields(s)...)
		}
	}
	for _, w := range writes {
		e.note = "store to " + w.stream.Slice
		prepare, address := e.address(w.stream, w.offset)
		e.do(prepare)
		e.do(w.text+", "+address, w.operands...)
	}
}

// A write is an instruction that lacks only its address.
type write struct {
	stream   *dataflow.Stream
	offset   int
	text     string
	operands []*vector
}

func (e *emitter) partCount(size int) int { return e.Step * size / vectorBytes }

// address returns the operand for a byte of the iteration's elements, and any line that must come before its use.
func (e *emitter) address(s *dataflow.Stream, offset int) (prepare, operand string) {
	i := slices.IndexFunc(e.streams, func(p Param) bool { return p.Stream == s })
	if i < len(streamRegisters) {
		return "", fmt.Sprintf("%d(%s)", offset, streamRegisters[i])
	}
	return fmt.Sprintf("MOVQ %s, %s", e.streams[i].operand(), scratchRegister), fmt.Sprintf("%d(%s)", offset, scratchRegister)
}

func (e *emitter) prefetch() {
	rows := map[string]bool{}
	for _, p := range e.streams {
		s := p.Stream
		// A predicate's results go to a small buffer, which is in the cache.
		if rows[s.Row] || s.Start == "" && len(s.Stores) > 0 && s.Stores[0].Value.Type == dataflow.Boolean {
			continue
		}
		rows[s.Row] = true
		for offset := 0; offset < e.Step*s.Size; offset += lineBytes {
			prepare, address := e.address(s, pageBytes+offset)
			e.do(prepare)
			e.do("PREFETCHT0 " + address)
		}
	}
}

// load returns a part of a field, as it lies in memory.
func (e *emitter) load(n *dataflow.Node, k int) *vector {
	s, size := n.Stream, n.Type.Size
	read := func(format string, offset int, operands ...*vector) *vector {
		prepare, address := e.address(s, offset)
		return e.read(prepare, fmt.Sprintf(format, address), operands...)
	}
	if size == s.Size {
		return read("VMOVDQU %s, %%Y", k*vectorBytes)
	}
	// Each half of the part comes from span bytes, and is picked from them 16 at a time.
	span := halfBytes / size * s.Size
	var field *vector
	for from := 0; from < span; from += halfBytes {
		pick, needed := e.shuffle(func(i int) int { return i/size*s.Size + int(n.Bits) + i%size - from })
		if needed {
			low := read("VMOVDQU %s, %%X", 2*k*span+from)
			both := read("VINSERTI128 $1, %s, %%y, %%Y", (2*k+1)*span+from, low)
			field = e.union(field, e.binary("VPSHUFB", both, pick))
		}
	}
	return field
}

// shuffle returns the table with which VPSHUFB takes byte i of each half from byte source(i),
// or clears it if that is outside the half. It reports false if all are cleared.
func (e *emitter) shuffle(source func(i int) int) (table *vector, needed bool) {
	var indices [halfBytes]uint64
	for i := range indices {
		if indices[i] = uint64(source(i)); indices[i] < halfBytes {
			needed = true
		} else {
			indices[i] = cleared
		}
	}
	if !needed {
		return nil, false
	}
	return e.table(1, func(i int) uint64 { return indices[i%halfBytes] }), true
}

// union returns x | y, where x may be nil.
func (e *emitter) union(x, y *vector) *vector {
	if x == nil {
		return y
	}
	return e.binary("VPOR", x, y)
}

// stored returns a part as it must lie in memory.
func (e *emitter) stored(n *dataflow.Node, k int) *vector {
	e.note = n.Note
	if n.Type == dataflow.Boolean {
		return e.binary("VPAND", e.part(n, 1, k), e.splat(1, 1))
	}
	return e.of(n, k)
}

func (e *emitter) storeNumbers(s *dataflow.Stream) (writes []write) {
	for k := range e.partCount(s.Size) {
		w := write{s, k * vectorBytes, "VMOVDQU %y", []*vector{e.stored(s.Stores[0].Value, k)}}
		if s.When.Op != dataflow.Const {
			w.text, w.operands = sized("VPMASKMOV", s.Size)+" %y, %y", append(w.operands, e.part(s.When, s.Size, k))
		}
		writes = append(writes, w)
	}
	return writes
}

// storeFields interleaves the fields, 16 bytes at a time. The low halves of its
// vectors make the first half of the elements, and the high halves the rest.
func (e *emitter) storeFields(s *dataflow.Stream) (writes []write) {
	span := e.Step / 2 * s.Size
	for to := 0; to < span; to += halfBytes {
		var chunk *vector
		for _, store := range s.Stores {
			size := store.Value.Type.Size
			halves := e.partCount(size)
			for h := range halves {
				pick, needed := e.shuffle(func(i int) int {
					element, within := (to+i)/s.Size, (to+i)%s.Size-store.Offset
					if within < 0 || within >= size {
						return -1
					}
					return element*size + within - h*halfBytes
				})
				if needed {
					first, second := e.stored(store.Value, h/2), e.stored(store.Value, (h+halves)/2)
					pair := e.binary(fmt.Sprintf("VPERM2I128 $0x%d%d,", 2+(h+halves)%2, h%2), first, second)
					chunk = e.union(chunk, e.binary("VPSHUFB", pair, pick))
				}
			}
		}
		if chunk != nil { // or else it is all padding
			writes = append(writes, write{s, to, "VMOVDQU %x", []*vector{chunk}}, write{s, span + to, "VEXTRACTI128 $1, %y", []*vector{chunk}})
		}
	}
	return writes
}
