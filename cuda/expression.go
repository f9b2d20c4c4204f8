package cuda

import (
	"fmt"
	"reflect"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// Op is op.Func with a second form for the GPU: expression is the same operator in CUDA
// C++, on operands a and b of type T, such as "a > b ? a : b". So the result works
// under every policy. It must associate, and need not commute.
//
// The expression is compiled at its first use, as by [GPU.Compile]. With a nil f or
// an empty expression the result is the zero Op.
func Op[T op.Real](identity T, f func(a, b T) T, expression string) op.Op[T] {
	if f == nil || expression == "" {
		return op.Op[T]{}
	}
	return op.Op[T](kernel.NewHandle[T](&backend.WithExpression[T]{Operator: kernel.Func(identity, f), Expression: expression}))
}

// Transform is vector.Transform on vectors. expression is CUDA C++ in an element x
// and its index i, such as "sqrtf(x) + i", and is converted to U, which is a number
// or bool. It is compiled at its first use, as by [GPU.Compile].
func Transform[T op.Real, U op.Real | ~bool](s *Stream, dst *Vector[U], src *Vector[T], expression string) error {
	return s.do("cuda.Transform", func(c *call) {
		c.transform(dst.use(c, "dst"), expression, src.use(c, "src"))
	})
}

// Transform2 is vector.Transform2 on vectors. expression is as for [Transform], in the elements x and y.
func Transform2[T, V op.Real, U op.Real | ~bool](s *Stream, dst *Vector[U], x *Vector[T], y *Vector[V], expression string) error {
	return s.do("cuda.Transform2", func(c *call) { c.transform(dst.use(c, "dst"), expression, x.use(c, "x"), y.use(c, "y")) })
}

// If is compact.If on vectors, with a predicate written as for [Transform]. dst and
// the result are as for [Flagged]. It waits.
func If[T op.Real](s *Stream, dst, src *Vector[T], predicate string) (*Vector[T], error) {
	return returning(s.do, "cuda.If", func(c *call) *Vector[T] {
		in := src.use(c, "src")
		out := c.outputPart(in, dst.use(c, "dst"))
		keep := expressed(flagElem, predicate, in)
		return dst.View(0, c.filter(out, sourceOf(backend.Stored, in.Elem, keep.inputs...), keep))
	})
}

func (c *call) transform(dst operand, text string, inputs ...operand) {
	for _, in := range inputs {
		c.elementwise(dst, in)
	}
	c.store(dst, expressed(dst.Elem, text, inputs...))
}

// expressed returns the source that is a user's expression in i and the elements x and y of inputs.
func expressed(e backend.Elem, text string, inputs ...operand) source {
	s, params := sourceOf(backend.Mapped, e, &inputs[0]), []parameter{{"T", "x", inputs[0].Elem}}
	if len(inputs) == 2 {
		s.inputs, params = append(s.inputs, &inputs[1]), append(params, parameter{"V", "y", inputs[1].Elem})
	}
	s.f, s.indexed = expression(text, true, e, append(params, parameter{"Index", "i", intElem})...), true
	return s
}

// A parameter is a variable that an expression may use, with a name for its type.
type parameter struct {
	typeName, name string
	backend.Elem
}

// expression returns C++ on numbers as a function, whose result type is named U.
func expression(text string, byUser bool, result backend.Elem, params ...parameter) *function {
	aliases, list := "using U = "+numberType(result)+";\n", "go::Fault&"
	for _, p := range params {
		aliases += "using " + p.typeName + " = " + numberType(p.Elem) + ";\n"
		list += ", " + p.typeName + " " + p.name
	}
	// The #line directive makes the compiler's log point into the user's own text.
	source := "using namespace go::types;\n" + aliases + "struct Function {\n  using Result = U;\n  GO_FUNC U operator()(" + list +
		") const { return U(\n#line 1 \"expression\"\n" + text + "\n); }\n};"
	return &function{GPU: registry.GPU{Source: source}, byUser: byUser}
}

// numberType names the type of a number or a bool in go1.cuh.
func numberType(e backend.Elem) string {
	switch e.Kind {
	case reflect.Bool:
		return "bool"
	case reflect.Complex64, reflect.Complex128:
		return fmt.Sprint("c", 8*e.Size)
	}
	return operand{Array: backend.Array{Elem: e}}.exactType()
}
