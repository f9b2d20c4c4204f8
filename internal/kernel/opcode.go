package kernel

// An Opcode names a built-in operator.
type Opcode int

// The first three operators have assembly.
const (
	NoOpcode Opcode = iota
	SumOp
	MinOp
	MaxOp
	ProdOp
	AndOp
	OrOp
	XorOp
)

// OpcodeOf returns o's opcode, or NoOpcode if it is not built in.
func OpcodeOf[T any](o Operator[T]) Opcode {
	if builtin, ok := o.(interface{ opcode() Opcode }); ok {
		return builtin.opcode()
	}
	return NoOpcode
}

func (sumLoops[T]) opcode() Opcode  { return SumOp }
func (floatSum[T]) opcode() Opcode  { return SumOp }
func (minLoops[T]) opcode() Opcode  { return MinOp }
func (maxLoops[T]) opcode() Opcode  { return MaxOp }
func (prodLoops[T]) opcode() Opcode { return ProdOp }
func (andLoops[T]) opcode() Opcode  { return AndOp }
func (orLoops[T]) opcode() Opcode   { return OrOp }
func (xorLoops[T]) opcode() Opcode  { return XorOp }

func (o vectorized[T, Twin]) opcode() Opcode { return o.twin.opcode() }
