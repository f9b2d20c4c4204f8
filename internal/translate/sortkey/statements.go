package sortkey

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/godpp/godpp/internal/translate/source"
)

// A value is a constant, or a field of one of the two elements. The zero value is anything else.
type value struct {
	known   constant.Value
	element element
	field   string // a path, in which pointers are followed
}

type element int

const (
	first element = iota + 1
	second
)

// A run interprets a comparator for one choice of how fields compare.
type run struct {
	relations  map[string]int
	byOperator map[string]bool
	calls      int
}

// maxCalls ends a recursion.
const maxCalls = 256

// A frame is one call in a run.
type frame struct {
	*run
	f      *source.Func
	locals map[types.Object]value
}

func (r *run) call(f *source.Func, receiver value, args []value) (value, error) {
	signature := f.Object.Signature()
	if r.calls++; r.calls > maxCalls || signature.Variadic() || signature.Results().Len() != 1 || len(args) != signature.Params().Len() {
		return value{}, f.Refuse(f.Decl, "the function %s", f.Name())
	}
	fr := frame{r, f, map[types.Object]value{signature.Recv(): receiver}}
	for i, arg := range args {
		fr.locals[signature.Params().At(i)] = arg
	}
	fr.zero(signature.Results().At(0))
	result, err := fr.block(f.Decl.Body.List)
	if err != nil {
		return value{}, err
	}
	return *result, nil
}

func (fr frame) zero(variable types.Object) {
	fr.locals[variable] = value{}
	if is(fr.f.Substitute(variable.Type()), types.IsInteger) {
		fr.locals[variable] = value{known: constant.MakeInt64(0)}
	}
}

// block runs statements, and returns the function's result if one of them returns.
func (fr frame) block(list []ast.Stmt) (result *value, err error) {
	for _, s := range list {
		if result, err = fr.statement(s); result != nil || err != nil {
			break
		}
	}
	return result, err
}

func (fr frame) statement(s ast.Stmt) (*value, error) {
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
		return nil, nil
	case *ast.BlockStmt:
		return fr.block(s.List)
	case *ast.ReturnStmt:
		if len(s.Results) == 0 {
			return new(fr.locals[fr.f.Object.Signature().Results().At(0)]), nil
		}
		result, err := fr.value(s.Results[0])
		return &result, err
	case *ast.AssignStmt:
		if s.Tok == token.DEFINE || s.Tok == token.ASSIGN {
			return nil, fr.assign(s.Lhs, s.Rhs)
		}
	case *ast.DeclStmt:
		return nil, fr.declare(s.Decl.(*ast.GenDecl))
	case *ast.IfStmt:
		if _, err := fr.statement(s.Init); err != nil {
			return nil, err
		}
		condition, err := fr.constant(s.Cond)
		if err != nil {
			return nil, err
		}
		if constant.BoolVal(condition) {
			return fr.block(s.Body.List)
		}
		return fr.statement(s.Else)
	case *ast.SwitchStmt:
		return fr.choose(s)
	case *ast.ForStmt, *ast.RangeStmt:
		return nil, fr.f.Refuse(s, "a loop")
	}
	return nil, fr.f.Refuse(s, "a statement that does more than compare")
}

func (fr frame) assign(left, right []ast.Expr) error {
	values, err := fr.values(right)
	for i := 0; err == nil && i < len(left); i++ {
		name, _ := left[i].(*ast.Ident)
		if name == nil || len(values) != len(left) {
			return fr.f.Refuse(left[i], "an assignment to %s", types.ExprString(left[i]))
		}
		variable := fr.f.Info.ObjectOf(name)
		if variable != nil && variable.Parent() == variable.Pkg().Scope() {
			return fr.f.Refuse(name, "an assignment to %s", name.Name)
		}
		fr.locals[variable] = values[i]
	}
	return err
}

func (fr frame) declare(decl *ast.GenDecl) error {
	for _, spec := range decl.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
			var names []ast.Expr
			for _, name := range spec.Names {
				fr.zero(fr.f.Info.Defs[name])
				names = append(names, name)
			}
			if len(spec.Values) > 0 {
				if err := fr.assign(names, spec.Values); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (fr frame) choose(s *ast.SwitchStmt) (*value, error) {
	tag := constant.MakeBool(true)
	_, err := fr.statement(s.Init)
	if err == nil && s.Tag != nil {
		tag, err = fr.constant(s.Tag)
	}
	if err != nil {
		return nil, err
	}
	var otherwise []ast.Stmt
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CaseClause)
		if clause.List == nil {
			otherwise = clause.Body
		}
		for _, e := range clause.List {
			choice, err := fr.constant(e)
			if err != nil {
				return nil, err
			}
			if constant.Compare(tag, token.EQL, choice) {
				return fr.block(clause.Body)
			}
		}
	}
	return fr.block(otherwise)
}
