package cudacpp

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (f *function) statements(list []ast.Stmt) {
	for _, s := range list {
		f.statement(s, "")
	}
}

func (f *function) block(list []ast.Stmt) []line {
	return f.scope(func() { f.statements(list) })
}

func (f *function) statement(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	defer f.at(s)()
	first := len(f.lines)
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		f.braces("", f.block(s.List))
	case *ast.LabeledStmt:
		f.statement(s.Stmt, s.Label.Name)
	case *ast.DeclStmt:
		f.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		f.callStatement(s.X)
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			f.assign(s.Lhs, s.Rhs)
		} else {
			f.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, s.TokPos, s.Rhs[0])
		}
	case *ast.IncDecStmt:
		f.update(s.X, s.Tok-token.INC+token.ADD, s.TokPos, nil)
	case *ast.ReturnStmt:
		f.returnStatement(s)
	case *ast.IfStmt:
		f.withInit(s.Init, func() { f.ifStatement(s) })
	case *ast.SwitchStmt:
		f.breakable(label, false, func(*target) { f.withInit(s.Init, func() { f.switchStatement(s) }) })
	case *ast.ForStmt:
		f.breakable(label, true, func(t *target) { f.forStatement(s, t) })
	case *ast.RangeStmt:
		f.breakable(label, true, func(t *target) { f.rangeStatement(s, t) })
	case *ast.BranchStmt:
		f.branch(s)
	case *ast.DeferStmt:
		f.refuse("a defer statement")
	case *ast.GoStmt:
		f.refuse("a go statement")
	case *ast.TypeSwitchStmt:
		f.refuse("a type switch")
	default:
		f.refuse("a channel")
	}
	if first < len(f.lines) {
		f.lines[first].pos = s.Pos()
	}
}

func (f *function) withInit(init ast.Stmt, rest func()) {
	if init == nil {
		rest()
		return
	}
	f.braces("", f.scope(func() {
		f.statement(init, "")
		rest()
	}))
}

func identifiers(names []*ast.Ident) []ast.Expr {
	exprs := make([]ast.Expr, len(names))
	for i, name := range names {
		exprs[i] = name
	}
	return exprs
}

func (f *function) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		if spec.Values != nil {
			f.assign(identifiers(spec.Names), spec.Values)
			continue
		}
		for _, name := range spec.Names {
			if v := f.defined(name); v != nil {
				f.define(v, f.zero(f.Substitute(v.Type())))
			}
		}
	}
}

func isBlank(e ast.Expr) bool {
	name, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && name.Name == "_"
}

// defined returns the variable that e declares, or nil.
func (f *function) defined(e ast.Expr) *types.Var {
	name, _ := e.(*ast.Ident)
	v, _ := f.Info.Defs[name].(*types.Var)
	if isBlank(e) {
		return nil
	}
	return v
}

func (f *function) assign(left, right []ast.Expr) {
	f.hoist(slices.Concat(left, right)...)
	f.store(left, func() []value {
		return f.values(right, func(i int) types.Type { return f.TypeOf(left[i]) })
	})
}

// store assigns in Go's two steps: it evaluates the operands of both sides, and then
// checks and sets each place in turn.
func (f *function) store(left []ast.Expr, right func() []value) {
	places, checks := make([]string, len(left)), make([][]line, len(left))
	interferes := false
	for i, e := range left {
		if len(left) > 1 && !isBlank(e) && f.defined(e) == nil {
			places[i], interferes = f.place(e, &checks[i]), true
		}
	}
	values := right()
	for i, v := range values {
		if interferes && v.constant == nil && !isBlank(left[i]) {
			values[i].text = f.temp(v.typ, v.text)
		}
	}
	for i, e := range left {
		if v := f.defined(e); v != nil {
			f.define(v, values[i].text)
		} else if !isBlank(e) {
			if len(left) == 1 {
				places[i] = f.place(e, nil)
			}
			f.lines = append(f.lines, checks[i]...)
			f.set(e, places[i], values[i].text)
		}
	}
}

func (f *function) set(e ast.Expr, place, x string) {
	f.writes = f.writes || f.variableAround(e) == nil
	if f.cType(f.TypeOf(e)) != emptyType {
		f.emit("%s = %s;", place, x)
	}
}

// update translates x op= y, or with a nil y, x++ or x--.
func (f *function) update(x ast.Expr, op token.Token, pos token.Pos, y ast.Expr) {
	f.hoist(x, y)
	left := f.value(x)
	right := f.constant(one, left.typ)
	if y != nil {
		right = f.rightOperand(op, y)
	}
	f.set(x, left.text, f.arithmetic(left, op, pos, right))
}

func (f *function) returnStatement(s *ast.ReturnStmt) {
	var results []string
	declared := f.Object.Signature().Results()
	if s.Results == nil {
		for v := range declared.Variables() {
			results = append(results, f.variables[v])
		}
	} else {
		f.hoist(s.Results...)
		results = texts(f.values(s.Results, func(i int) types.Type { return f.Substitute(declared.At(i).Type()) }))
	}
	switch len(results) {
	case 0:
		f.emit("return;")
	case 1:
		f.emit("return %s;", results[0])
	default:
		f.emit("return {%s};", list(results))
	}
}

func (f *function) ifStatement(s *ast.IfStmt) {
	f.braces("if ("+f.evaluate(s.Cond)+")", f.block(s.Body.List))
	switch other := s.Else.(type) {
	case *ast.BlockStmt:
		f.otherwise(f.block(other.List))
	case *ast.IfStmt:
		f.otherwise(f.block([]ast.Stmt{other}))
	}
}

// otherwise adds an else to the if that has just been emitted.
func (f *function) otherwise(body []line) {
	if len(body) == 0 {
		return
	}
	f.lines = f.lines[:len(f.lines)-1]
	isOneIf := strings.HasPrefix(body[0].text, "if (") && strings.HasSuffix(body[0].text, "{") &&
		!slices.ContainsFunc(body[1:len(body)-1], func(l line) bool { return l.depth == 0 && !strings.HasPrefix(l.text, "} else") })
	if isOneIf {
		body[0].text = "} else " + body[0].text
		f.lines = append(f.lines, body...)
	} else {
		f.braces("} else", body)
	}
}

// switchStatement becomes a chain of ifs. With a fallthrough, that only picks the first clause to run.
func (f *function) switchStatement(s *ast.SwitchStmt) {
	var tag *value
	if s.Tag != nil {
		f.hoist(s.Tag)
		tag = new(f.value(s.Tag))
		tag.text = f.temp(tag.typ, tag.text)
	}
	var clauses []*ast.CaseClause
	for _, clause := range s.Body.List {
		clauses = append(clauses, clause.(*ast.CaseClause))
	}
	if !slices.ContainsFunc(clauses, fallsThrough) {
		f.chooseClause(tag, clauses, 0, func(i int) { f.statements(clauses[i].Body) })
		return
	}
	next := f.newName("clause")
	f.emit("int %s = -1;", next)
	f.chooseClause(tag, clauses, 0, func(i int) { f.emit("%s = %d;", next, i) })
	for i, clause := range clauses {
		body := f.block(clause.Body)
		if fallsThrough(clause) {
			body = append(body, line{text: fmt.Sprintf("%s = %d;", next, i+1)})
		}
		f.braces(fmt.Sprintf("if (%s == %d)", next, i), body)
	}
}

func fallsThrough(clause *ast.CaseClause) bool {
	for _, s := range slices.Backward(clause.Body) {
		for labeled, ok := s.(*ast.LabeledStmt); ok; labeled, ok = s.(*ast.LabeledStmt) {
			s = labeled.Stmt
		}
		if _, empty := s.(*ast.EmptyStmt); !empty {
			branch, ok := s.(*ast.BranchStmt)
			return ok && branch.Tok == token.FALLTHROUGH
		}
	}
	return false
}

// chooseClause tests the clauses from i on, and calls run for the code of each.
func (f *function) chooseClause(tag *value, clauses []*ast.CaseClause, i int, run func(int)) {
	switch {
	case i == len(clauses):
		if i := slices.IndexFunc(clauses, func(c *ast.CaseClause) bool { return c.List == nil }); i >= 0 {
			run(i)
		}
	case clauses[i].List == nil:
		f.chooseClause(tag, clauses, i+1, run)
	default:
		matches := func(e ast.Expr) string {
			if tag == nil {
				return f.evaluate(e)
			}
			f.hoist(e)
			return f.compare(*tag, token.EQL, f.valueAs(e, tag.typ))
		}
		condition := matches(clauses[i].List[0])
		for _, e := range clauses[i].List[1:] {
			condition = f.logical(condition, token.LOR, func() string { return matches(e) })
		}
		f.braces("if ("+condition+")", f.scope(func() { run(i) }))
		f.otherwise(f.scope(func() { f.chooseClause(tag, clauses, i+1, run) }))
	}
}
