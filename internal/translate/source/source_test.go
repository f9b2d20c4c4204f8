package source_test

import (
	"go/ast"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/translate/source"
	"github.com/godpp/godpp/internal/translate/sourcetest"
)

func names[T any](xs []T, name func(T) string) (all []string) {
	for _, x := range xs {
		all = append(all, name(x))
	}
	return all
}

func TestCallsAndDependenciesOfMarkedFunctions(t *testing.T) {
	marked := sourcetest.Marked(t, sourcetest.Module(t, map[string]string{
		"a.go": `package user

import (
	"math"

	"example.com/user/lib"
)

//godpp:compile
func add[T int32 | float64](a, b T) T { return a + b }

var _, _, _ = add[int32], add(1.0, 2), add[int32]

//godpp:compile
func f(p point) float64 {
	return math.Sqrt(lib.Norm(p)) + lib.Unmarked() + tagged() + max(limit, lib.Limit)
}
`,
		"point.go":     "package user\n\nconst limit = 3\n\ntype point struct{ x float64 }\n\nfunc (p point) Len() float64 { return p.x }\n",
		"tagged.go":    "//go:build !other\n\npackage user\n\nfunc tagged() float64 { return 1 }\n",
		"unrelated.go": "package user\n",
		"a.godpp.go":   source.Header + "\n\npackage user\n\nimport _ \"embed\"\n\n//go:embed gone.go\nvar stale string = gone()\n",
		"lib/lib.go": `package lib

const Limit = 4

//godpp:compile
func Norm[T interface{ Len() float64 }](x T) float64 { return x.Len() }

func Unmarked() float64 { return 0 }
`,
	}))
	require.Equal(t, []string{"add[float64]", "add[int32]", "f"}, names(marked, (*source.Func).Name))
	assert.Equal(t, "func(a int32, b int32) int32", marked[1].Signature().String())

	var reached []string
	var follow func(f *source.Func)
	follow = func(f *source.Func) {
		for node := range ast.Preorder(f.Decl) {
			if call, ok := node.(*ast.CallExpr); ok {
				if callee, static := f.Callee(call); static {
					helper, err := f.Helper(call, callee)
					if err != nil {
						reached = append(reached, err.Error())
						continue
					}
					reached = append(reached, helper.Name())
					follow(helper)
				}
			}
		}
	}
	follow(marked[2])
	assert.Equal(t, []string{
		"a.go:16: a call of math.Sqrt",
		"Norm[user.point]",
		"point.Len",
		"a.go:16: a call of lib.Unmarked, which is in another package: mark it with //godpp:compile and run go generate there",
		"a.go:16: a call of user.tagged, whose file tagged.go is not in every build",
	}, reached)

	d := marked[2].File.Dependencies()
	assert.Equal(t, []string{"a.go", "point.go"}, names(d.Files, (*source.File).Name))
	assert.Equal(t, []string{"lib.go"}, names(d.Foreign, (*source.File).Name))
	assert.Len(t, d.Constants, 2)
	assert.Len(t, d.Types, 1)
	assert.Equal(t, []string{"max"}, d.Builtins)
}

func TestAMarkThatCanHaveNoEffectIsAnError(t *testing.T) {
	program, err := source.Load(sourcetest.Module(t, map[string]string{
		"a.go": "package user\n\n//godpp:compile\nvar f = func() {}\n",
		"b.go": "package user\n\n// godpp:compile\nfunc g() {}\n",
		"c.go": "package user\n\n//godpp:compiled\nfunc h() {}\n",
		"d.go": "package user\n\n//godpp:compile\nfunc init() {}\n",
	}), nil, ".")
	require.NoError(t, err)
	causes := []string{"a.go:3: //godpp:compile must stand directly above", "b.go:3: \"// godpp:compile\" is not", "c.go:3: \"//godpp:compiled\" is not", "d.go:3: init cannot"}
	require.Len(t, program.Files, len(causes))
	for i, file := range program.Files {
		_, err := file.Marked()
		require.ErrorContains(t, err, causes[i])
	}
}
