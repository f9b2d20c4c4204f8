package cudacpp

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A target is a loop or a switch, which break and continue can name.
type target struct {
	label  string // in Go
	isLoop bool
	// postInBody says that the loop's post statement ends the C++ body, where continue would skip it.
	postInBody bool
	// The C++ labels after the statement and after its body, once a goto needs them.
	end, next string
}

func (f *function) breakable(label string, isLoop bool, write func(*target)) {
	t := &target{label: label, isLoop: isLoop}
	f.targets = append(f.targets, t)
	lines := f.scope(func() { write(t) })
	f.targets = f.targets[:len(f.targets)-1]
	// Braces keep the statement's variables from the code after it, and from a goto's path.
	if slices.ContainsFunc(lines, func(l line) bool { return l.depth == 0 && strings.HasSuffix(l.text, ";") }) {
		f.braces("", lines)
	} else {
		f.lines = append(f.lines, lines...)
	}
	if t.end != "" {
		f.emit("%s:;", t.end)
	}
}

func (f *function) branch(s *ast.BranchStmt) {
	switch s.Tok {
	case token.FALLTHROUGH:
		return // the switch has seen to it
	case token.GOTO:
		f.refuse("a goto statement")
	}
	innermost := true
	for _, t := range slices.Backward(f.targets) {
		if s.Label != nil && s.Label.Name != t.label || s.Tok == token.CONTINUE && !t.isLoop {
			innermost = innermost && !t.isLoop
			continue
		}
		switch {
		case innermost && t.isLoop && (s.Tok == token.BREAK || !t.postInBody):
			f.emit("%s;", s.Tok)
		case s.Tok == token.BREAK:
			f.jump(&t.end, "break_"+t.label)
		default:
			f.jump(&t.next, "continue_"+t.label)
		}
		return
	}
}

func (f *function) jump(label *string, name string) {
	if *label == "" {
		*label = unique(name, func(s string) bool { return slices.Contains(f.labels, s) })
		f.labels = append(f.labels, *label)
	}
	f.emit("goto %s;", *label)
}

func (f *function) loopBody(body *ast.BlockStmt, t *target) {
	lines := f.block(body.List)
	if t.next == "" && !t.postInBody {
		f.lines = append(f.lines, lines...)
		return
	}
	f.braces("", lines)
	if t.next != "" {
		f.emit("%s:;", t.next)
	}
}

// clause returns lines as a part of the head of a C++ for, if they fit there.
func clause(lines []line) (text string, fits bool) {
	if len(lines) == 1 && !strings.HasPrefix(lines[0].text, "if (") {
		return strings.TrimSuffix(lines[0].text, ";"), true
	}
	return "", len(lines) == 0
}

// forStatement lets the iterations share their variables. Only a pointer that outlives
// an iteration could tell, and tracePointers refuses that.
func (f *function) forStatement(s *ast.ForStmt, t *target) {
	initLines := f.capture(func() { f.statement(s.Init, "") })
	init, fits := clause(initLines)
	if !fits {
		f.lines = append(f.lines, initLines...)
	}
	var condition, post string
	body := f.scope(func() {
		if s.Cond != nil {
			if condition = f.evaluate(s.Cond); len(f.lines) > 0 {
				f.emit("if (!%s) break;", paren(condition))
				condition = ""
			}
		}
		visible := len(f.visible)
		postLines := f.capture(func() { f.statement(s.Post, "") })
		if t.postInBody = len(f.visible) > visible; !t.postInBody { // the head has no place for a declaration
			post, fits = clause(postLines)
			t.postInBody = !fits
		}
		f.loopBody(s.Body, t)
		if t.postInBody {
			f.lines = append(f.lines, postLines...)
		}
	})
	f.braces(fmt.Sprintf("for (%s; %s; %s)", init, condition, post), body)
}

func (f *function) rangeStatement(s *ast.RangeStmt, t *target) {
	over := f.TypeOf(s.X)
	switch array := arrayIn(over); {
	case is(over, types.IsInteger):
		f.countedLoop(s, t, f.snapshot(s.X), nil)
	case isSlice(over):
		x := f.snapshot(s.X)
		f.countedLoop(s, t, lengthOf(x), func(i string) string { return paren(x.text) + "[" + i + "]" })
	case array != nil && isBlank(s.Value):
		if f.hasCall(s.X) { // otherwise Go does not evaluate it
			f.evaluate(s.X)
		}
		f.countedLoop(s, t, lengthOf(value{typ: over}), nil)
	case array != nil:
		x := f.snapshot(s.X)
		f.countedLoop(s, t, lengthOf(value{typ: over}), func(i string) string {
			return paren(f.indexable(x, s.X.Pos()).text) + "[" + i + "]"
		})
	default:
		if _, ok := over.Underlying().(*types.Signature); !ok {
			f.cType(over) // refuses a string, a map or a channel
		}
		if !f.gridStride(s, t) {
			f.refuse("a range over a function")
		}
	}
}

func (f *function) hasCall(e ast.Expr) (found bool) {
	ast.Inspect(e, func(node ast.Node) bool {
		if c, ok := node.(*ast.CallExpr); ok && !f.Info.Types[c.Fun].IsType() && f.Info.Types[c].Value == nil {
			found = true
		}
		return !found
	})
	return found
}

// snapshot returns the value that e has now, in a form that later statements cannot change.
func (f *function) snapshot(e ast.Expr) value {
	f.hoist(e)
	x := f.value(e)
	if v := f.variableAround(e); x.constant == nil && (v == nil || f.changed[v] || !simple.MatchString(x.text)) {
		x.text = f.temp(x.typ, x.text)
	}
	return x
}

// countedLoop emits a range statement whose keys are below n. element returns the value for a key.
func (f *function) countedLoop(s *ast.RangeStmt, t *target, n value, element func(i string) string) {
	counter, left := f.cType(n.typ), []ast.Expr{s.Key, s.Value}
	var i string
	if v := f.defined(s.Key); v != nil && !f.changed[v] {
		i, left[0] = f.declare(v), nil
	} else {
		i = f.newName("index")
	}
	f.braces(fmt.Sprintf("for (%s %s = 0; %[2]s < %s; %[2]s++)", counter, i, n.text), f.scope(func() {
		f.hoist(left...)
		f.store(left, func() []value {
			values := []value{{text: i, typ: n.typ}, {}}
			if !isBlank(s.Value) {
				values[1] = value{text: element(i), typ: elementOf(f.TypeOf(s.X))}
			}
			return values
		})
		f.loopBody(s.Body, t)
	}))
}
