package dataflow

import (
	"fmt"
	"math"
)

// A Kind says how the bits of a value are read.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota
	Signed
	Unsigned
	Float
)

// A Type is that of one lane.
type Type struct {
	Kind Kind
	Size int // in bytes
}

// The types that are often named.
var (
	Boolean = Type{Bool, 1}
	Int32   = Type{Signed, 4}
	Int64   = Type{Signed, 8}
	Uint32  = Type{Unsigned, 4}
	Uint64  = Type{Unsigned, 8}
	Float32 = Type{Float, 4}
	Float64 = Type{Float, 8}
)

// String returns the type's name in Go.
func (t Type) String() string {
	if t.Kind == Bool {
		return "bool"
	}
	return fmt.Sprint([...]string{Signed: "int", Unsigned: "uint", Float: "float"}[t.Kind], t.Width())
}

// Width returns the number of bits.
func (t Type) Width() uint64 { return 8 * uint64(t.Size) }

// Ones returns the value with every bit set, which for a bool is true.
func (t Type) Ones() uint64 { return math.MaxUint64 >> (64 - t.Width()) }

// SignBit returns the value with only its top bit set.
func (t Type) SignBit() uint64 { return 1 << (t.Width() - 1) }

// IsInteger reports whether t is signed or unsigned.
func (t Type) IsInteger() bool { return t.Kind == Signed || t.Kind == Unsigned }

// As returns the type of the same size and another kind.
func (t Type) As(kind Kind) Type { return Type{kind, t.Size} }

// Resized returns the type of the same kind and another size.
func (t Type) Resized(size int) Type { return Type{t.Kind, size} }

// An Op is an operation on each lane. It means what it does in Go, but never panics:
// where Go would, its result is arbitrary and [Loop.Stop] holds.
type Op uint8

// The operations. Operands have the node's own type, unless a comment says otherwise.
const (
	Const Op = iota // Bits
	Input           // the Go expression Path, which is the same for every element
	Index           // the function's argument i, truncated to the node's type
	Load            // the field that starts Bits bytes into an element of Stream

	Add
	Sub
	Mul
	MulHigh // the upper half of an unsigned product, of 16 bits or more
	Div     // of 64-bit integers, only by a constant
	Min
	Max
	And // And, Or and Xor take any type
	Or
	Xor
	Shl // Y is unsigned, and may exceed the width
	Shr
	OnesCount

	Equal // the comparisons take two numbers of one type
	Less
	LessEqual // of floats
	Select    // Y where the bool X holds, else Z; of numbers

	Convert // from another type of number
	Bitcast // from a number of the same size

	Sqrt
	RoundToEven
	Floor
	Ceil
	Trunc
	FMA // X*Y + Z
)

// An Operation is what identifies a node.
type Operation struct {
	Op      Op
	Type    Type
	X, Y, Z *Node
	Bits    uint64
	Path    string
	Stream  *Stream
}

// A Node is a value that the function computes for each element.
type Node struct {
	Operation
	Varies bool   // from one element to the next
	Note   string // the Go source that it comes from

	product bool // whether Go may see an unrounded product in it, and fuse that with an addition
}

// Operands returns those of X, Y and Z that the node has.
func (n *Node) Operands() (operands []*Node) {
	for _, operand := range []*Node{n.X, n.Y, n.Z} {
		if operand != nil {
			operands = append(operands, operand)
		}
	}
	return operands
}

// Is reports whether n is the constant with these bits.
func (n *Node) Is(bits uint64) bool { return n.Op == Const && n.Bits == bits }

// extended returns an integer constant as 64 bits.
func (n *Node) extended() int64 {
	if spare := 64 - n.Type.Width(); n.Type.Kind == Signed {
		return int64(n.Bits<<spare) >> spare
	}
	return int64(n.Bits)
}

// A Graph makes nodes. It simplifies them, and never makes two that are alike.
type Graph struct {
	nodes []*Node
	known map[Operation]*Node
}

func (g *Graph) node(o Operation) *Node {
	if n := g.known[o]; n != nil {
		return n
	}
	n := &Node{Operation: o, Varies: o.Op == Index || o.Op == Load}
	for _, operand := range n.Operands() {
		n.Varies = n.Varies || operand.Varies
	}
	switch o.Op {
	case Mul, Div: // Go turns a division by a power of two into a product
		n.product = o.Type.Kind == Float && (o.Op == Mul || !o.Y.Varies)
	case Xor:
		n.product = o.X.product
	case Bitcast:
		n.product = o.X.product && o.Type != o.X.Type
	case Select:
		n.product = o.Y.product || o.Z.product
	}
	if g.known == nil {
		g.known = map[Operation]*Node{}
	}
	g.known[o], g.nodes = n, append(g.nodes, n)
	return n
}

// Const returns the constant with the low bits of the given ones.
func (g *Graph) Const(t Type, bits uint64) *Node {
	return g.node(Operation{Op: Const, Type: t, Bits: bits & t.Ones()})
}

// Float returns the constant of a float type that is nearest to x.
func (g *Graph) Float(t Type, x float64) *Node {
	if t == Float32 {
		return g.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return g.Const(t, math.Float64bits(x))
}

func (g *Graph) truth(holds bool) *Node {
	if holds {
		return g.Const(Boolean, Boolean.Ones())
	}
	return g.Const(Boolean, 0)
}
