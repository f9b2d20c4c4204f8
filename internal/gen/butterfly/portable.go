package main

import (
	"fmt"
	"strings"
)

// portableFile writes the routines in Go, for vectors of one lane.
func portableFile() *text {
	t := &text{}
	t.line("package butterfly\n")
	passes := eachPass([]int{1, 2, 3, 4, 5, 8}, "F", func(radix int, f form) string {
		name, source := fmt.Sprint(f.name, radix), "outer"
		if f.stores {
			source = "int(order[outer])"
		}
		t.line("func %s[F Float](%s) {", name, fmt.Sprintf(passParameters, "F"))
		t.line("for outer := range l.Outer {")
		if f.twiddled && radix > 1 {
			t.line("twiddles := twiddles[%d*outer:][:%[1]d]", 2*(radix-1))
		}
		t.line("from, to := %s*l.SrcOuter, outer*l.DstOuter", source)
		t.line("for range l.Inner {")
		t.goStatements(newGraph(1, 1).butterfly(radix, f))
		t.line("from, to = from+l.SrcInner, to+l.DstInner\n}\n}\n}\n")
		return name + "[F]"
	})

	t.line("func turn[F Float](%s) {", fmt.Sprintf(turnParameters, "F"))
	t.line("for i, from := range order {\nto, twiddles := i*dstStep, twiddles[2*i:][:2]")
	t.goStatements(newGraph(1, 1).turn())
	t.line("}\n}\n")

	t.line("func multiply[F Float](%s) {", fmt.Sprintf(multiplyParameters, "F"))
	t.line("for to := 0; to < len(dst); to += 2 {\nfrom, twiddles := to, twiddles[to:][:2]")
	t.goStatements(newGraph(1, 1).multiplication())
	t.line("}\n}\n")

	t.line("func portable[F Float]() *Kernels[F] {\nreturn &Kernels[F]{")
	t.line("Lanes: 1, turn: turn[F], prime: prime[F], multiply: multiply[F],\n%s\n}\n}", passes)
	return t
}

func (t *text) goStatements(g *graph) {
	names := map[*node]any{}
	for i, n := range g.nodes {
		var args []any
		for _, arg := range n.args {
			args = append(args, names[arg])
		}
		switch n.op {
		case constant:
			names[n] = n.value
		case broadcast:
			names[n] = goPlace(n.at)
		case store:
			t.line("%s = %s", goPlace(n.at), args[0])
		default:
			value := map[opcode]string{
				load: goPlace(n.at), add: "%v + %v", subtract: "%v - %v", multiply: "%v * %v",
				multiplyAdd: "%[3]v + %[1]v*%[2]v", multiplySubtract: "%[3]v - %[1]v*%[2]v",
			}[n.op]
			names[n] = fmt.Sprint("v", i)
			t.line("%s := %s", names[n], fmt.Sprintf(value, args...))
		}
	}
}

func goPlace(at place) string {
	var s string
	switch at.array {
	case "src", "ordered":
		s = fmt.Sprintf("src[from+%d*l.SrcRow+%d]", at.row, at.offset)
	case "dst":
		s = fmt.Sprintf("dst[to+%d*l.DstRow+%d]", at.row, at.offset)
	case "twiddles":
		return fmt.Sprintf("twiddles[%d]", at.offset)
	default:
		return at.array
	}
	return strings.NewReplacer("+0*l.SrcRow", "", "+0*l.DstRow", "", "+1*", "+", "+0]", "]").Replace(s)
}
