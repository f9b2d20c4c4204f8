package cuda

import (
	"fmt"
	"reflect"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// An operator is a backend.Op that is ready to run.
type operator struct {
	backend.Elem
	opcode   kernel.Opcode
	identity []byte
	// code returns C++ for the operator's result on a and b.
	code func(p *program) string
}

// builtins has each built-in operator's template in operators.cuh, and its expression for the types that those lack.
var builtins = map[kernel.Opcode]struct{ template, expression string }{
	kernel.SumOp:  {"Sum", "a + b"},
	kernel.ProdOp: {"Prod", "go::mul(a, b)"},
	kernel.MinOp:  {"Extreme", "go::min(a, b)"},
	kernel.MaxOp:  {"Extreme", "go::max(a, b)"},
	kernel.AndOp:  {"Logic", "a & b"},
	kernel.OrOp:   {"Logic", "a | b"},
	kernel.XorOp:  {"Xor", "a ^ b"},
}

// newOperator takes the result of bind for o, whose operands are e.
func newOperator(o backend.Op, f *function, e backend.Elem) operator {
	return operator{e, o.Opcode, o.Identity, func(p *program) string {
		f, params := f, []parameter{{"T", "a", e}, {"T", "b", e}}
		switch {
		case o.Expression != "":
			f = expression(o.Expression, true, e, params...)
		case o.Opcode != kernel.NoOpcode:
			f = expression(builtins[o.Opcode].expression, false, e, params...)
		}
		return p.function(f) + "(a, b)"
	}}
}

func sumOf(e backend.Elem) operator {
	return newOperator(backend.Op{Func: backend.Func{Opcode: kernel.SumOp}, Identity: make([]byte, e.Size)}, nil, e)
}

// describe is newOperator for a function on vectors.
func describe[T any](c *call, o op.Op[T]) operator {
	unwrapped := kernel.Handle[T](o).Operator()
	if !c.require(kernel.CheckOperator(c.fn, unwrapped)) {
		return sumOf(backend.ElemOf[T]())
	}
	described := backend.OpOf(unwrapped)
	return newOperator(described, c.bind([]backend.Func{described.Func})[0], backend.ElemOf[T]())
}

// swapped returns o with its operands the other way round. The built-in operators commute.
func (o operator) swapped() operator {
	if code := o.code; o.opcode == kernel.NoOpcode {
		o.code = func(p *program) string { return "[&](const auto& b, const auto& a) { return " + code(p) + "; }(a, b)" }
	}
	return o
}

// isEmbedded reports whether the embedded PTX has kernels for o.
func (o operator) isEmbedded() bool { return o.opcode != kernel.NoOpcode && o.IsNumber() }

// fitsStrips reports whether the single-pass kernels of scan.cuh can take o on the given operands.
func (o operator) fitsStrips(operands ...operand) bool {
	for _, x := range operands {
		if !x.isWord() {
			return false
		}
	}
	return o.opcode == kernel.NoOpcode || o.IsNumber()
}

// lambda returns o in C++, on operands of type t.
func (o operator) lambda(p *program, t string) string {
	return fmt.Sprintf("[&](const %s& a, const %[1]s& b) { return as<%[1]s>(%s); }", t, o.code(p))
}

// embedded returns the kernel of one of scan.cuh's kinds for o, and o's neutral element.
func (c *call) embedded(kind string, o operator) (f driver.Handle, neutral word) {
	f = c.kernel(kind + "_" + builtins[o.opcode].template + "_" + operand{Array: backend.Array{Elem: o.Elem}}.wrappingType())
	if o.opcode == kernel.SumOp && o.IsFloat() {
		return f, word(signBit(o.Size)) // adding +0 would lose a -0
	}
	return f, wordOf(o.identity)
}

// A product is a Product of compiled.cuh. Complex numbers are multiplied as those,
// since the product of some may be far out of range although the running product is not.
type product struct {
	fraction complex128
	_        int64 // the exponent, which starts as 0
}

var productOperator = operator{Elem: backend.ElemOf[product](), code: func(*program) string { return "times(as<Product>(a), as<Product>(b))" }}

func (o operator) multipliesComplex() bool {
	return o.opcode == kernel.ProdOp && (o.Kind == reflect.Complex64 || o.Kind == reflect.Complex128)
}

// toProducts and fromProducts convert a source of complex numbers of type e.
func (c *call) toProducts(s source) source {
	return c.mapped(productOperator.Elem, s, "Product{go::toComplex<go::c128>(as<go::"+numberType(s.Elem)+">(x)), 0}")
}

func (c *call) fromProducts(e backend.Elem, products operand) source {
	return c.mapped(e, stored(products), "go::toComplex<go::"+numberType(e)+">(as<Product>(x).value())")
}

// productOf is toProducts for one number, or nil.
func productOf(number []byte) []byte {
	switch len(number) {
	case 0:
		return nil
	case 8:
		return backend.BytesOf(product{fraction: complex128(raw.Slice[complex64](number)[0])})
	}
	return backend.BytesOf(product{fraction: raw.Slice[complex128](number)[0]})
}
