package dataflow

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"
)

// element returns an element of a slice in the receiver.
func (l *lowering) element(e *ast.IndexExpr, slice string, t types.Type) place {
	index := l.Convert(Int64, l.count(e.Index))
	terms := l.linear(index, map[*Node]linear{})
	rest, printable := goInt(terms.rest, 0)
	switch {
	case !printable || terms.slope != 0 && terms.slope != 1:
		l.refuse(e, "the index %s, which is not i plus an offset that all elements share", types.ExprString(e.Index))
	case terms.slope == 0 && terms.rest.Is(0) && terms.shift < 0:
		l.refuse(e, "an index out of range")
	case terms.slope == 0:
		at := sum(rest, terms.shift)
		return l.guarded(Guard{slice, at}, slice+"["+at+"]", t)
	}
	start := "lo"
	if !terms.rest.Is(0) {
		start += " + " + rest
	}
	first := len(l.nodes)
	s := l.stream(e, &Stream{Slice: slice, Start: sum(start, terms.shift), Row: slice + "[" + start + "]", shift: terms.shift}, t)
	l.annotate(first, types.ExprString(e))
	return s.element
}

// A linear is an index as slope*i + rest + shift.
type linear struct {
	slope, shift int64
	rest         *Node
}

func (l *lowering) linear(n *Node, known map[*Node]linear) (terms linear) {
	if terms, ok := known[n]; ok {
		return terms
	}
	switch {
	case n.Op == Index:
		terms = linear{slope: 1, rest: l.Const(Int64, 0)}
	case n.Op == Const:
		terms = linear{shift: n.extended(), rest: l.Const(Int64, 0)}
	case n.Op == Bitcast && n.X.Type.IsInteger():
		terms = l.linear(n.X, known)
	case n.Op == Add || n.Op == Sub:
		x, y := l.linear(n.X, known), l.linear(n.Y, known)
		if n.Op == Sub {
			y.slope, y.shift = -y.slope, -y.shift
		}
		terms = linear{x.slope + y.slope, x.shift + y.shift, l.Binary(n.Op, x.rest, y.rest)}
	default:
		terms = linear{rest: l.Bitcast(Int64, n)}
	}
	known[n] = terms
	return terms
}

func sum(expression string, constant int64) string {
	switch {
	case expression == "0":
		return fmt.Sprint(constant)
	case constant == 0:
		return expression
	case -constant > 0:
		return fmt.Sprint(expression, " - ", -constant)
	}
	return fmt.Sprint(expression, " + ", constant)
}

var operators = map[Op]string{Add: "+", Sub: "-", Mul: "*", Div: "/", And: "&", Or: "|", Xor: "^", Shl: "<<", Shr: ">>"}

// goInt returns the Go expression for a short computation on integers of the receiver, if it cannot panic.
// An [Int64] is an int in it.
func goInt(n *Node, depth int) (expression string, ok bool) {
	name := strings.Replace(n.Type.String(), "int64", "int", 1)
	switch {
	case !n.Type.IsInteger() || depth > 8:
		return "", false
	case n.Op == Const && n.Type.Kind == Signed:
		return fmt.Sprint(n.extended()), true
	case n.Op == Const:
		return fmt.Sprint(n.Bits), true
	case n.Op == Input:
		return name + "(" + n.Path + ")", true
	case n.Op == Convert || n.Op == Bitcast:
		x, ok := goInt(n.X, depth+1)
		return name + "(" + x + ")", ok
	case operators[n.Op] == "", n.Y.Op != Const && (n.Op == Div || n.Op == Shl || n.Op == Shr):
		return "", false
	}
	x, okX := goInt(n.X, depth+1)
	y, okY := goInt(n.Y, depth+1)
	if n.Op == Sub && x == "0" {
		return "(-" + y + ")", okY
	}
	return "(" + x + " " + operators[n.Op] + " " + y + ")", okX && okY
}
