package avx2_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A number is a type of Go's.
type number string

var placeholders = regexp.MustCompile(`\b[Txy]\b`)

var numbers = []number{"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"}

func (t number) isFloat() bool { return t[0] == 'f' }
func (t number) width() string { return strings.TrimLeft(string(t), "uintfloa") }

// constants returns some of the type's, and never 0.
func (t number) constants() []string {
	list := []string{"1", "2", "3", "7", "10", "64", "127"}
	switch t[0] {
	case 'f':
		return append(list, "-0.1", "0.5", "1e30")
	case 'u':
		return append(list, "math.MaxUint"+t.width(), "math.MaxInt"+t.width()+" + 2", "math.MaxUint"+t.width()+" / 5")
	}
	return append(list, "-1", "-4", "-7", "math.MinInt"+t.width(), "math.MaxInt"+t.width())
}

// operations returns expressions of type T in x and y, none of which panics or shows the bits of a computed NaN.
func (t number) operations() []string {
	list := []string{"x + y", "x - y", "x * y", "-x", "min(x, y)", "max(x, y)", "T(cmp.Compare(x, y))"}
	for _, comparison := range []string{"==", "!=", "<", "<=", ">", ">="} {
		list = append(list, "pick(x "+comparison+" y, x, 5)")
	}
	if t.isFloat() {
		for _, f := range []string{"Sqrt", "Abs", "Floor", "Ceil", "Trunc", "Round", "RoundToEven"} {
			list = append(list, "T(math."+f+"(float64(x)))")
		}
		return append(list, "x / y", "T(math.Min(float64(x), float64(y)))", "T(math.Max(float64(x), float64(y)))",
			"T(math.FMA(float64(x), float64(y), float64(x)))", "pick(math.IsNaN(float64(x)), 0, y)", "pick(math.IsInf(float64(x), 0), y, 0)",
			"pick(math.IsInf(float64(x), -1), T(math.Inf(1)), y)", "pick(cmp.Less(x, y), T(math.NaN()), y)")
	}
	unsigned := fmt.Sprintf("%s(uint%[1]s(x)", t.width())
	for _, f := range []string{"OnesCount", "Len", "LeadingZeros", "TrailingZeros", "Reverse"} {
		list = append(list, "T(bits."+f+unsigned+"))")
	}
	if t.width() != "64" {
		list = append(list, "x / pick(y == 0, 1, y)", "x % (y | 1)")
	}
	return append(list, "x & y", "x | y", "x ^ y", "x &^ y", "^x", "x << uint8(y)", "x >> uint8(y)", "x << uint64(y)", "x >> uint64(y)", "x >> (y & 7)",
		"x << 3", "x >> 1", "x >> 7", "x >> 40", "x << 64", "T(bits.RotateLeft"+unsigned+", int(y)))", "T(bits.RotateLeft"+unsigned+", -3))")
}

const prelude = `package main

import (
	"cmp"
	"math"
	"math/bits"
)

func pick[T any](c bool, x, y T) T {
	if c {
		return x
	}
	return y
}

var _, _, _ = cmp.Less[int], math.Abs, bits.Len

type operands[T, R any] struct {
	x, y []T
	out  []R
}
`

// exhaustive returns functions that between them apply every operation and conversion to every type.
func exhaustive() string {
	text := prelude
	function := func(name string, t number, cases []string) {
		text += fmt.Sprintf("\ntype %s operands[%s, %[2]s]\n\n//godpp:compile\nfunc (s %[1]s) all(i int) {\ntype T = %[2]s\nx, y := s.x[i], s.y[i]\nswitch uint8(i) %% %[3]d {\n", name, t, len(cases))
		for i, e := range cases {
			text += fmt.Sprintf("case %d:\nx = %s\n", i, e)
		}
		text += "}\ns.out[i] = x\n_ = y\n}\n"
	}
	for _, t := range numbers {
		cases := t.operations()
		switch t {
		case "float32":
			cases = append(cases, "math.Float32frombits(math.Float32bits(x) >> 1)")
		case "float64":
			cases = append(cases, "math.Float64frombits(math.Float64bits(x) >> 1)", "math.Copysign(x, y)", "pick(math.Signbit(x), y, 1)")
		case "uint16", "uint32", "uint64":
			cases = append(cases, "bits.ReverseBytes"+t.width()+"(x)")
		}
		function("on"+string(t), t, cases)
		cases = nil
		for _, c := range t.constants() {
			if cases = append(cases, "x / ("+c+")", "x * ("+c+")"); !t.isFloat() {
				cases = append(cases, "x % ("+c+")")
			}
		}
		function("by"+string(t), t, cases)

		text += fmt.Sprintf("\ntype to%s struct {\nout []%[1]s\n", t)
		for _, from := range numbers {
			text += fmt.Sprintf("%ss []%[1]s\n", from)
		}
		text += fmt.Sprintf("}\n\n//godpp:compile\nfunc (s to%s) all(i int) {\nswitch uint8(i) %% %d {\n", t, len(numbers))
		for i, from := range numbers {
			text += fmt.Sprintf("case %d:\ns.out[i] = %s(s.%ss[i])\n", i, t, from)
		}
		text += "default:\ns.out[i] = 0\n}\n}\n"
	}
	return text
}

// An author writes one random function.
type author struct {
	*rand.Rand
	types     []number // that it computes in
	variables []variable
	result    number
	inLoop    bool
}

type variable struct {
	name string
	typ  number
}

func oneOf[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

// expression is never a constant, so it cannot overflow as one.
func (a *author) expression(t number, depth int) string {
	switch choice := a.IntN(8); {
	case depth == 0:
		return fmt.Sprintf("%s(%s)", t, oneOf(a.Rand, a.variables).name)
	case choice == 0:
		return fmt.Sprintf("%s(%s)", t, a.expression(oneOf(a.Rand, a.types), depth-1))
	case choice == 1:
		return fmt.Sprintf("pick(%s, %s, %s)", a.condition(depth-1), a.expression(t, depth-1), a.expression(t, depth-1))
	case choice == 2:
		return fmt.Sprintf("(%s %c (%s))", a.expression(t, depth-1), "+-*/"[a.IntN(4)], oneOf(a.Rand, t.constants()))
	}
	operands := map[string]string{"T": string(t), "x": a.expression(t, depth-1), "y": a.expression(t, a.IntN(depth))}
	return "(" + placeholders.ReplaceAllStringFunc(oneOf(a.Rand, t.operations()), func(name string) string { return operands[name] }) + ")"
}

func (a *author) condition(depth int) string {
	if depth > 0 && a.IntN(2) == 0 {
		return fmt.Sprintf("(%s %s !%s)", a.condition(depth-1), oneOf(a.Rand, []string{"&&", "||", "!="}), a.condition(depth-1))
	}
	t := oneOf(a.Rand, a.types)
	return fmt.Sprintf("(%s %s %s)", a.expression(t, depth), oneOf(a.Rand, []string{"<", "<=", ">", ">=", "==", "!="}), a.expression(t, 0))
}

func (a *author) results() string {
	if a.result == "bool" {
		return a.condition(1)
	}
	return a.expression(a.result, 1)
}

func (a *author) block(depth int) (text string) {
	outer := a.variables
	for range 1 + a.IntN(2) {
		text += a.statement(depth) + "\n"
	}
	switch a.IntN(8) {
	case 0, 1:
		text += "return " + a.results() + "\n"
	case 2:
		if a.inLoop {
			text += oneOf(a.Rand, []string{"break\n", "continue\n"})
		}
	}
	a.variables = outer
	return text
}

func (a *author) statement(depth int) string {
	switch choice := a.IntN(8); {
	case depth > 0 && choice <= 1:
		return fmt.Sprintf("if %s {\n%s} else {\n%s}", a.condition(1), a.block(depth-1), a.block(depth-1))
	case depth > 0 && choice == 2:
		return fmt.Sprintf("switch %s {\ncase 1, 2:\n%sdefault:\n%scase 0:\n%s}", a.expression(oneOf(a.Rand, a.types), 1), a.block(0), a.block(0), a.block(0))
	case depth > 0 && choice == 3 && !a.inLoop:
		a.inLoop = true
		defer func() { a.inLoop = false }()
		return fmt.Sprintf("for range 2 {\nif %s {\n%s}\n%s}", a.condition(0), a.block(0), a.block(0))
	case choice == 4:
		v := variable{fmt.Sprint("v", len(a.variables)), oneOf(a.Rand, a.types)}
		text := fmt.Sprintf("%s := %s\n_ = %[1]s", v.name, a.expression(v.typ, 2))
		a.variables = append(a.variables[:len(a.variables):len(a.variables)], v)
		return text
	}
	v := oneOf(a.Rand, a.variables)
	return fmt.Sprintf("%s %s= %s", v.name, oneOf(a.Rand, []string{"", "+", "-"}), a.expression(v.typ, 2))
}

// random returns n functions, which are methods of receivers with one number.
func random(seed uint64, n int) string {
	text, _, _ := strings.Cut(prelude, "func pick")
	text += "var _, _, _ = cmp.Less[int], math.Abs, bits.Len\n"
	for i := range n {
		a := &author{Rand: rand.New(rand.NewPCG(seed, uint64(i)))}
		for range 1 + a.IntN(3) {
			a.types = append(a.types, oneOf(a.Rand, numbers))
		}
		a.result = oneOf(a.Rand, append([]number{"bool"}, a.types...))
		a.variables = []variable{{"s.k", oneOf(a.Rand, a.types)}, {"p", oneOf(a.Rand, a.types)}, {"q", oneOf(a.Rand, a.types)}}
		text += fmt.Sprintf("\ntype random%d struct{ k %s }\n\n//godpp:compile\nfunc (s random%[1]d) f(p %[3]s, q %s) %s {\n", i, a.variables[0].typ, a.variables[1].typ, a.variables[2].typ, a.result)
		for range 1 + a.IntN(3) {
			text += a.statement(2) + "\n"
		}
		text += "return " + a.results() + "\n}\n"
	}
	return text
}
