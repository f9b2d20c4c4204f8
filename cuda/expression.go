package cuda

import (
	"fmt"
	"strings"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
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
		in := src.use(c, "src")
		c.transform(dst.use(c, "dst"), in, in, "", expression)
	})
}

// Transform2 is vector.Transform2 on vectors. expression is as for [Transform], in the elements x and y.
func Transform2[T, V op.Real, U op.Real | ~bool](s *Stream, dst *Vector[U], x *Vector[T], y *Vector[V], expression string) error {
	return s.do("cuda.Transform2", func(c *call) { c.transform(dst.use(c, "dst"), x.use(c, "x"), y.use(c, "y"), "y", expression) })
}

// If is compact.If on vectors, with a predicate written as for [Transform]. dst and
// the result are as for [Flagged]. It takes a byte of scratch for each element, and waits.
func If[T op.Real](s *Stream, dst, src *Vector[T], predicate string) (*Vector[T], error) {
	return returning(s.do, "cuda.If", func(c *call) *Vector[T] {
		in := src.use(c, "src")
		out := c.outputPart(in, dst.use(c, "dst"))
		flags := operand{Array: backend.Array{Elem: backend.ElemOf[bool](), Len: in.Len}, ptr: c.borrow(in.Len)}
		c.transform(flags, in, in, "", predicate)
		return dst.View(0, c.pack(out, in, &flags, 0))
	})
}

// The #line directives make the compiler's log point into the user's own text.
const (
	operatorSource = `#include "scan.cuh"
using T = %s;
DEVICE T apply(T a, T b) { return (
#line 1 "expression"
%s
); }
using User = Custom<T, apply>;
%s_KERNEL(user, User, T)
`
	transformSource = `#include "base.cuh"
using T = %s;
using V = %s;
using U = %s;
DEVICE U apply(T x, V %s, i64 i) { return U(
#line 1 "expression"
%s
); }
KERNEL(threads) transform(U* dst, const T* x, const V* y, i64 n) { tabulate(dst, n, [=](i64 i) { return apply(x[i], y[i], i); }); }
`
)

func (c *call) compileOperator(kind, expression string, src operand) driver.Handle {
	return c.compileKernel(fmt.Sprintf(operatorSource, src.exactType(), expression, strings.ToUpper(kind)), kind+"_user")
}

// transform lets the expression see y only if that has a name.
func (c *call) transform(dst, x, y operand, yName, expression string) {
	result := "bool"
	if dst.Kind != backend.ElemOf[bool]().Kind && c.numbers(dst) {
		result = dst.exactType()
	}
	if c.numbers(x, y) && c.elementwise(dst, x) && c.elementwise(dst, y) {
		f := c.compileKernel(fmt.Sprintf(transformSource, x.exactType(), y.exactType(), result, yName, expression), "transform")
		c.launch(f, batchesIn(x.Len), dst.ptr, x.ptr, y.ptr, word(x.Len))
	}
}

func (c *call) compileKernel(source, name string) driver.Handle {
	userCode.announce()
	return c.compile(libraryProgram(source), name).kernel
}
