// Package dataflow turns a marked function into a graph of operations without branches,
// which a back end can apply to many elements at once. It knows no instruction set.
//
// It runs the function on symbols. Calls are followed and loops unrolled, both arms of
// a branch are taken, and where they meet again each variable becomes a [Select].
package dataflow

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/godpp/godpp/internal/translate/source"
)

// A Form is a way in which an algorithm applies a function.
type Form string

// The forms. Paths and streams use the names in these comments.
const (
	Map      Form = "Map"      // dst[k] = f(src[k])
	Map2     Form = "Map2"     // dst[k] = f(a[k], b[k])
	Tabulate Form = "Tabulate" // dst[k] = f(lo + k)
	Each     Form = "Each"     // f(lo + k)
)

// Receiver is the Go expression with which the path of anything in the receiver starts.
const Receiver = "l.receiver"

// Beyond these limits a vector form would be long, or no faster.
const (
	maxNodes       = 1000
	maxSteps       = 20000 // expressions and statements that are followed
	maxIterations  = 64
	maxDepth       = 32 // of calls
	maxElementSize = 32
	maxLeaves      = 64 // of an array
	minDistance    = 64 // from a stored element to another of its slice, or every tile would overlap itself
)

// A Loop is the work of one form, for one element. All its loads come before all its stores.
type Loop struct {
	Graph
	// Guards must hold, in this order, before any path is evaluated.
	Guards  []Guard
	Streams []*Stream
	// Stop is true for an element on which the function would panic.
	Stop *Node
	// Nodes are those that Stop and the stores need, each after its operands.
	Nodes []*Node
	// MayFuse says that a compiler that fuses x*y + z may give other results than the graph.
	MayFuse bool
}

// A Guard is memory that the loop reads just once. It must exist, and the loop must not write it.
type Guard struct {
	Path  string // of a pointer, or of a slice
	Index string // of the slice's element, as an int
}

// A Stream is consecutive elements of a slice, one for each application of the function.
type Stream struct {
	Slice string // a Go expression
	// Start is the Go expression for its first index, or empty for the whole slice.
	Start string
	// Row is equal in streams that lie a constant distance apart.
	Row  string
	Size int // of an element
	// Stores cover the element's fields, if there are any.
	Stores []Store
	// When says which elements are stored. It is constant unless the element is one number of 4 or 8 bytes.
	When *Node

	shift    int64 // from the row
	element  place
	readLate bool     // after a store to any stream
	storedAt ast.Node // for refusals
	storedIn *source.Func
}

// A Store gives a value to the field at an offset.
type Store struct {
	Offset int
	Value  *Node
}

// MayBeStoredOver reports whether the loop is still right if another stream, which it writes, is the very same memory.
func (s *Stream) MayBeStoredOver() bool { return len(s.Stores) == 0 && !s.readLate }

// refused unwinds a lowering.
type refused struct{ error }

// Lower returns the loop of a function whose signature suits the form, or a [*source.Refusal].
func Lower(f *source.Func, form Form) (loop *Loop, err error) {
	defer func() {
		if r := recover(); r != nil {
			reason, ok := r.(refused)
			if !ok {
				panic(r)
			}
			err = reason.error
		}
	}()
	l := &lowering{Loop: &Loop{}, frame: &frame{Func: f}, now: &state{}, pkg: f.Object.Pkg(), form: form, outside: map[string]place{}}
	l.Stop = l.truth(false)
	var args []value
	if t := f.ReceiverType(); t != nil {
		args = append(args, l.load(l.fixed(Receiver, t)))
	}
	slicesOf := map[Form][]string{Map: {"src"}, Map2: {"a", "b"}}[form]
	for i, name := range slicesOf {
		args = append(args, l.load(l.stream(f.Decl, &Stream{Slice: name, Row: name}, f.Signature().Params().At(i).Type()).element))
		l.annotate(0, name+"[k]")
	}
	if slicesOf == nil {
		args = append(args, value{l.node(Operation{Op: Index, Type: Int64})})
	}
	l.reads = nil
	results := l.run(f, args)
	if form != Each {
		l.form = Each // which may store
		l.store(f.Decl, l.stream(f.Decl, &Stream{Slice: "dst", Row: "dst"}, f.Signature().Results().At(0).Type()).element, results[0])
	}
	l.finish()
	return l.Loop, nil
}

// finish gathers the stores and the nodes that they need.
func (l *lowering) finish() {
	needed := map[*Node]bool{l.Stop: true}
	for _, s := range l.Streams {
		if l.gatherStores(s); s.When != nil {
			needed[s.When] = true
		}
		for _, store := range s.Stores {
			needed[store.Value] = true
		}
	}
	for _, n := range slices.Backward(l.nodes) {
		if needed[n] {
			l.Nodes = append(l.Nodes, n)
			needed[n.X], needed[n.Y], needed[n.Z] = true, true, true
		}
	}
	slices.Reverse(l.Nodes)
	switch {
	case !l.stored:
		l.refuse(l.Decl, "a function that stores nothing")
	case l.Stop == l.truth(true):
		l.refuse(l.Decl, "a function that always panics")
	case len(l.Nodes) > maxNodes:
		l.refuse(l.Decl, "a body of more than %d operations", maxNodes)
	}
}

// gatherStores refuses a store that would have to write back memory that the function
// leaves alone, since another goroutine may be using that.
func (l *lowering) gatherStores(s *Stream) {
	if s.storedAt == nil {
		return
	}
	refuse := func(construct string) { panic(refused{s.storedIn.Refuse(s.storedAt, "%s", construct)}) }
	for i, field := range leavesOf(s.element.typ, l.pkg) {
		c := s.element.cells[i]
		n, isNumber := l.now.get(c).(*Node)
		s.When = l.now.get(c.written).(*Node)
		switch {
		case s.When.Is(0):
			refuse("a store to only some fields of an element")
		case !isNumber:
			refuse("a store of " + describe(field.typ))
		case s.When.Op != Const && (n.Type.Size != s.Size || s.Size < 4):
			refuse("a conditional store of anything but a number of 32 or 64 bits")
		}
		s.Stores = append(s.Stores, Store{field.offset, n})
	}
	for _, other := range l.Streams {
		if distance := other.shift - s.shift; other != s && other.Row == s.Row && max(distance, -distance) < minDistance {
			refuse("a store to an element that a nearby index also uses")
		}
	}
}

func describe(t types.Type) string {
	return "a value of type " + types.TypeString(t, (*types.Package).Name)
}
