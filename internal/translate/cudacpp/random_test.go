package cudacpp

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	integerTypes = strings.Fields("int8 int16 int32 int64 int uint8 uint16 uint32 uint64")
	realTypes    = append([]string{"float32", "float64"}, integerTypes...)
	allTypes     = append([]string{"bool", "complex64", "complex128"}, realTypes...)
)

// randomHelpers are what the random programs call.
const randomHelpers = `package cases

type record struct {
	small int8
	big   [3]uint32
	real  float32
}

func exchange[T any](p *T, x T) (old T) {
	old, *p = *p, x
	return
}

func choose[T any](first bool, x, y T) T {
	if first {
		return x
	}
	return y
}
`

// A generator writes a random function. Each of its expressions has a variable in it,
// since Go rejects a constant one that overflows.
type generator struct {
	*rand.Rand
	strings.Builder
	types  []string // a few, so that values meet often
	loops  []string // the labels of those that are open
	labels int
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.Builder, format+"\n", args...) }

func randomFunc(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.types = []string{"bool", "int", "int8", "uint32", "float32", pick(g, "int16", "uint16", "uint8"), pick(g, allTypes...), pick(g, allTypes...)}
	slices.Sort(g.types)
	g.types = slices.Compact(g.types)
	g.line("\n//godpp:compile\nfunc Random%d(a, b, c uint64, out []uint64) {", seed)
	g.line("l, r := &log{out: out[:24]}, record{small: int8(c)}\ns, p := r.big[:], &r")
	for _, t := range g.types {
		g.line("v%s0, v%[1]s1 := %s, [2]%[1]s{%[3]s, %[4]s}", t, fromWord(t, "a"), fromWord(t, "b"), fromWord(t, "c"))
	}
	g.block(10, 2)
	for _, t := range g.types {
		for _, suffix := range []string{"0", "1[0]", "1[1]"} {
			g.log(t, "v"+t+suffix)
		}
	}
	g.line("ints(l, uint32(p.small), r.big[0], r.big[1], r.big[2], uint32(len(s)))\n}")
	return g.String()
}

func fromWord(t, word string) string {
	switch {
	case t == "bool":
		return word + "&1 == 1"
	case strings.HasPrefix(t, "float"):
		return fmt.Sprintf("%s(double(%s))", t, word)
	case strings.HasPrefix(t, "complex"):
		return fmt.Sprintf("%s(complex(double(%s), float64(int8(c))))", t, word)
	}
	return t + "(" + word + ")"
}

func (g *generator) log(t, x string) {
	switch {
	case t == "bool":
		g.line("l.bool(%s)", x)
	case strings.HasPrefix(t, "float"):
		g.line("l.float(float64(%s))", x)
	case strings.HasPrefix(t, "complex"):
		g.line("l.complex(complex128(%s))", x)
	default:
		g.line("l.word(uint64(%s))", x)
	}
}

func (g *generator) block(n, depth int) {
	for range 1 + n/2 + g.IntN(n) {
		g.statement(depth)
	}
}

func (g *generator) statement(depth int) {
	t := pick(g, g.types...)
	switch choice := g.IntN(7 + 5*min(depth, 1)); choice {
	case 0, 1:
		g.line("%s = %s", g.place(t, 1), g.expr(t, 3))
	case 2:
		u := pick(g, g.types...)
		g.line("%s, %s = %s, %s", g.place(t, 1), g.place(u, 1), g.expr(t, 2), g.expr(u, 2))
	case 3:
		if t == "bool" {
			t = "uint32"
		}
		g.line("%s %s %s", g.place(t, 1), pick(g, "+=", "-=", "*="), g.expr(t, 2))
	case 4:
		g.log(t, g.expr(t, 3))
	case 5:
		g.line("s = r.big[%s:]", g.below(2, 1))
	case 6:
		if len(g.loops) > 0 {
			g.line("if %s {\n%s %s\n}", g.expr("bool", 1), pick(g, "break", "continue"), pick(g, "", pick(g, g.loops...)))
		}
	case 7, 8:
		g.line("if v%s0 := %s; v%[1]s0 != %[3]s {", t, g.expr(t, 1), g.expr(t, 1))
		g.block(2, depth-1)
		g.line("} else if %s {", g.expr("bool", 2))
		g.block(2, depth-1)
		g.line("}")
	case 9:
		g.line("switch %s & 3 {", g.expr("int", 1))
		clauses := []string{"default", "case 1", "case 2, " + g.expr("int", 1)}
		for i, j := range g.Perm(len(clauses)) {
			g.line("%s:", clauses[j])
			if g.block(1, depth-1); i < len(clauses)-1 && g.IntN(3) == 0 {
				g.line("fallthrough")
			}
		}
		g.line("}")
	default:
		g.loop(depth)
	}
}

func (g *generator) loop(depth int) {
	g.labels++
	label := fmt.Sprint("loop", g.labels)
	g.loops = append(g.loops, label)
	g.line("%s:\nfor %s {", label, pick(g,
		"i := range "+g.expr("int", 1)+" & 3",
		"i := 0; i < 3 && "+g.expr("bool", 1)+"; i++",
		"i := 0; i < 2; i, vint0 = i+1, "+g.expr("int", 1),
		"i, vuint320 := range "+pick(g, "s", "r.big", "&p.big")))
	g.line("if vint0 += i; vuint320 == 9 {\ncontinue %s\n}", label)
	g.block(2, depth-1)
	g.line("}")
	g.loops = g.loops[:len(g.loops)-1]
}

// below returns an index that is nearly always below n, a power of two.
func (g *generator) below(n, depth int) string {
	if g.IntN(60) == 0 {
		n *= 2
	}
	return fmt.Sprintf("%s&%d", g.expr(pick(g, "int", "int8", "uint32"), depth-1), n-1)
}

func (g *generator) place(t string, depth int) string {
	if depth <= 0 {
		return "v" + t + pick(g, "0", "0", "1[0]", "1[1]")
	}
	switch part := g.IntN(2) == 0; {
	case part && t == "int8":
		return pick(g, "r", "p") + ".small"
	case part && t == "float32":
		return pick(g, "r", "(*p)") + ".real"
	case part && t == "uint32":
		return pick(g, "s", "p.big") + "[" + g.below(2, depth) + "]"
	case part:
		return "v" + t + "1[" + g.below(2, depth) + "]"
	}
	return "v" + t + "0"
}

func (g *generator) expr(t string, depth int) string {
	if depth <= 0 || g.IntN(8) == 0 {
		return g.place(t, depth)
	}
	of := func(t string) string { return g.expr(t, depth-1) }
	binary := func(t string, operators ...string) string {
		return "(" + of(t) + " " + pick(g, operators...) + " " + of(t) + ")"
	}
	switch choice := g.IntN(16); {
	case choice == 0:
		return "exchange(&" + g.place(t, depth-1) + ", " + of(t) + ")"
	case choice == 1:
		return "choose(" + of("bool") + ", " + of(t) + ", " + of(t) + ")"
	case t == "bool":
		if u := pick(g, g.types...); choice < 12 && slices.Contains(realTypes, u) {
			return binary(u, "==", "!=", "<", "<=", ">", ">=")
		}
		return pick(g, "", "!") + binary(t, "&&", "||", "!=")
	case choice == 2:
		return "(-" + of(t) + ")"
	case choice < 5:
		return "(" + of(t) + pick(g, " + ", " * ", " / ") + pick(g, "1", "3", "16", "127") + ")"
	case choice < 8 || !slices.Contains(realTypes, t):
		return binary(t, "+", "-", "*")
	case choice < 10:
		if u := pick(g, g.types...); slices.Contains(realTypes, u) {
			return t + "(" + of(u) + ")"
		}
		return pick(g, "min(", "max(") + of(t) + ", " + of(t) + ")"
	case !slices.Contains(integerTypes, t):
		return binary(t, "/", "-")
	case choice < 12:
		return binary(t, "&", "|", "^", "&^")
	case choice < 14:
		return "(" + of(t) + pick(g, " << ", " >> ") + pick(g, "5", "33", of("uint32"), "("+of("int")+" & 71)", "("+of("int8")+" / 100)") + ")"
	}
	return "(" + of(t) + pick(g, " / (", " % (") + of(t) + pick(g, " | 1", " | 1", " | 1", " ^ 5") + "))"
}
