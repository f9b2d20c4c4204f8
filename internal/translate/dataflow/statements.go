package dataflow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A target is a loop or switch, with the states that have left its body early.
type target struct {
	label             string
	isLoop            bool
	breaks, continues []*state
}

func (l *lowering) block(list []ast.Stmt) {
	for _, s := range list {
		l.statement(s, "")
	}
}

func (l *lowering) statement(s ast.Stmt, label string) {
	if s == nil || l.now == nil {
		return
	}
	l.step(s)
	clear(l.reads)
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.block(s.List)
	case *ast.LabeledStmt:
		l.statement(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		l.callStatement(s)
	case *ast.DeclStmt:
		l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			l.assign(s.Lhs, func() []value { return l.values(s.Rhs) })
		} else {
			l.update(s.Lhs[0], s.Tok, s.Rhs[0])
		}
	case *ast.IncDecStmt:
		l.update(s.X, s.Tok, nil)
	case *ast.ReturnStmt:
		for i, v := range l.values(s.Results) {
			l.store(s, l.results[i], v)
		}
		l.leave(&l.returns)
	case *ast.BranchStmt:
		l.jump(s)
	case *ast.IfStmt:
		l.ifStatement(s)
	case *ast.SwitchStmt:
		l.switchStatement(s, label)
	case *ast.ForStmt:
		l.forStatement(s, label)
	case *ast.RangeStmt:
		l.rangeStatement(s, label)
	case *ast.TypeSwitchStmt:
		l.refuse(s, "a type switch")
	default:
		l.refuse(s, "a defer, go, select or send statement")
	}
	clear(l.reads)
}

// leave ends the present path, which goes on where the list is joined.
func (l *lowering) leave(to *[]*state) { *to, l.now = append(*to, l.now), nil }

func (l *lowering) callStatement(s *ast.ExprStmt) {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	switch {
	case !ok:
		l.refuse(s, "a receive")
	case l.Info.Types[call.Fun].IsBuiltin() && types.ExprString(call.Fun) == "panic":
		first := len(l.nodes)
		l.stopIf(l.truth(true))
		l.annotate(first, types.ExprString(call))
		l.leave(&l.returns)
	default:
		l.call(call)
	}
}

func (l *lowering) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		values := l.values(spec.Values)
		for i, name := range spec.Names {
			if p := l.declare(l.Info.Defs[name]); values != nil {
				l.store(name, p, values[i])
			}
		}
	}
}

// assign finds the places on the left, then evaluates the right, and then stores. An operand may be nil.
func (l *lowering) assign(left []ast.Expr, right func() []value) {
	places := make([]*place, len(left))
	for i, e := range left {
		switch name, _ := ast.Unparen(e).(*ast.Ident); {
		case e == nil || name != nil && name.Name == "_":
		case l.Info.Defs[name] != nil:
			places[i] = new(l.declare(l.Info.Defs[name]))
		default:
			places[i] = new(l.place(e))
		}
	}
	for i, v := range right() {
		if places[i] != nil {
			l.store(left[i], *places[i], v)
		}
	}
}

// update follows x op= y, or without y, x++ and x--.
func (l *lowering) update(x ast.Expr, assignment token.Token, y ast.Expr) {
	first, note := len(l.nodes), types.ExprString(x)
	lane, p := l.lane(x, l.TypeOf(x)), l.place(x)
	old, operand := l.numberIn(x, l.load(p)), l.Const(lane, 1)
	op := map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[assignment]
	if lane.Kind == Float {
		operand = l.Float(lane, 1)
	}
	if y == nil {
		note += assignment.String()
	} else {
		op = assignment - token.ADD_ASSIGN + token.ADD
		operand, note = l.rightOperand(op, y), note+" "+assignment.String()+" "+types.ExprString(y)
	}
	l.store(x, p, value{l.operate(x, op, old, operand)})
	l.annotate(first, note)
}

func (l *lowering) jump(s *ast.BranchStmt) {
	if s.Tok == token.FALLTHROUGH {
		return
	}
	for _, t := range slices.Backward(l.targets) {
		switch {
		case s.Label != nil && s.Label.Name != t.label:
		case s.Tok == token.BREAK:
			l.leave(&t.breaks)
			return
		case s.Tok == token.CONTINUE && t.isLoop:
			l.leave(&t.continues)
			return
		}
	}
	l.refuse(s, "a goto")
}

func (l *lowering) ifStatement(s *ast.IfStmt) {
	if l.statement(s.Init, ""); l.now == nil {
		return
	}
	defer l.annotate(len(l.nodes), "if "+types.ExprString(s.Cond))
	otherwise := l.branch(l.number(s.Cond))
	l.block(s.Body.List)
	then := l.now
	l.now = otherwise
	l.statement(s.Else, "")
	l.join(then, l.now)
}

// within runs the body of a loop or switch, and goes on from where it and its breaks meet.
func (l *lowering) within(t *target, note string, body func()) {
	defer l.annotate(len(l.nodes), note)
	l.targets = append(l.targets, t)
	body()
	l.targets = l.targets[:len(l.targets)-1]
	l.join(append(t.breaks, l.now)...)
}

func (l *lowering) switchStatement(s *ast.SwitchStmt, label string) {
	if l.statement(s.Init, ""); l.now == nil {
		return
	}
	t, tag, note := &target{label: label}, l.truth(true), "switch"
	if s.Tag != nil {
		tag, note = l.number(s.Tag), "switch "+types.ExprString(s.Tag)
	}
	l.within(t, note, func() {
		entries := make([][]*state, len(s.Body.List)+1)
		fallback := len(s.Body.List)
		for i, clause := range s.Body.List {
			cases := clause.(*ast.CaseClause).List
			if cases == nil {
				fallback = i
			}
			for _, e := range cases {
				if l.now != nil {
					otherwise := l.branch(l.Compare(Equal, tag, l.number(e)))
					entries[i], l.now = append(entries[i], l.now), otherwise
				}
			}
		}
		l.leave(&entries[fallback])
		for i, clause := range s.Body.List {
			body := clause.(*ast.CaseClause).Body
			l.join(append(entries[i], l.now)...)
			if l.block(body); !fallsThrough(body) {
				l.leave(&t.breaks)
			}
		}
		l.join(entries[len(s.Body.List)]...)
	})
}

func fallsThrough(body []ast.Stmt) bool {
	for _, last := range slices.Backward(body) {
		switch last := last.(type) {
		case *ast.EmptyStmt:
			continue
		case *ast.LabeledStmt:
			return fallsThrough([]ast.Stmt{last.Stmt})
		case *ast.BranchStmt:
			return last.Tok == token.FALLTHROUGH
		}
		break
	}
	return false
}

// unroll follows a loop until no element can be in it. Before iteration k, begin returns whether there is one.
func (l *lowering) unroll(loop ast.Stmt, label string, body *ast.BlockStmt, begin func(k uint64) *Node) {
	t := &target{label: label, isLoop: true}
	l.within(t, "for", func() {
		for k := uint64(0); l.now != nil; k++ {
			clear(l.reads)
			t.breaks = append(t.breaks, l.branch(begin(k)))
			l.block(body.List)
			l.join(append(t.continues, l.now)...)
			if t.continues = nil; k == maxIterations && l.now != nil {
				l.refuse(loop, "a loop without a constant bound of at most %d", maxIterations)
			}
		}
	})
}

func (l *lowering) forStatement(s *ast.ForStmt, label string) {
	l.statement(s.Init, "")
	l.unroll(s, label, s.Body, func(k uint64) *Node {
		if k > 0 {
			l.renew(s.Init)
			l.statement(s.Post, "")
		}
		switch {
		case l.now == nil:
			l.refuse(s.Post, "a panic in a loop's header")
		case s.Cond == nil:
			return l.truth(true)
		}
		return l.number(s.Cond)
	})
}

// renew gives the next iteration its own copies of the variables that a loop declares.
func (l *lowering) renew(init ast.Stmt) {
	if init, ok := init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
		for _, name := range init.Lhs {
			variable := l.Info.Defs[name.(*ast.Ident)]
			if old, declared := l.variables[variable]; declared {
				l.store(name, l.declare(variable), l.load(old))
			}
		}
	}
}

func (l *lowering) rangeStatement(s *ast.RangeStmt, label string) {
	var bound *Node
	var array place
	t := l.TypeOf(s.X)
	if a, ok := t.Underlying().(*types.Array); ok {
		bound, array = l.Const(Int64, uint64(a.Len())), l.holding(s, t, l.value(s.X))
	} else if _, ok := laneType(t); ok {
		bound = l.number(s.X)
	} else {
		l.refuse(s, "a range over %s", describe(t))
	}
	l.unroll(s, label, s.Body, func(k uint64) *Node {
		index := l.Const(bound.Type, k)
		more := l.Compare(Less, index, bound)
		otherwise := l.branch(more)
		if l.now != nil {
			l.assign([]ast.Expr{s.Key, s.Value}, func() []value {
				if s.Value == nil {
					return []value{{index}}
				}
				return []value{{index}, l.load(l.item(s, array, index))}
			})
		}
		l.join(l.now, otherwise)
		return more
	})
}
