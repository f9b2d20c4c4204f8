package main

import (
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/translate/sourcetest"
)

// user is a module whose program prints what each function gives, and whether it is compiled.
var user = map[string]string{
	"main.go": `package main

import (
	"fmt"

	"github.com/godpp/godpp/compiled"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

func show(name string, f func(int32) int32) {
	xs := make([]int32, 1<<14)
	xs[64] = 10
	if err := vector.Transform(policy.Par, xs, xs, f); err != nil {
		panic(err)
	}
	fmt.Println(name, xs[64], compiled.Check(f) == nil)
}

func main() {
	show("own", own)
	show("foreign", foreign)
	show("hidden", hidden)
	show("generic", twice[int32])
	show("copy", counter{step: 2}.next)
	show("pointer", (&counter{step: 3}).peek)
	show("boxed", box[int32]{4}.add)
	show("deferred", deferred)
}
`,
	"own.go": `package main

//godpp:compile
func own(x int32) int32 { return x + helper(x) }
`,
	"helper.go": "package main\n\nfunc helper(x int32) int32 { return 2 * x }\n",
	"foreign.go": `package main

import "example.com/user/lib"

//godpp:compile
func foreign(x int32) int32 { return lib.Scale(x) + lib.Offset + int32(lib.Pair{A: 100}.A*3) }
`,
	"lib/lib.go":    "package lib\n\n//godpp:compile\nfunc Scale(x int32) int32 { return 3 * x }\n",
	"lib/offset.go": "package lib\n\nconst Offset = 7\n\ntype Pair struct{ A, B int16 }\n",
	"awkward.go": `package main

import (
	embed "math/bits"
	. "strings"
)

var dst, src, i, f, l, file, godppHidden int32 = 1, 2, 3, 4, 5, 6, 7

const tenth, huge, third, yes = 0.1, 1 << 70, float32(1) / 3, true

//godpp:compile
func hidden(compiled int32) (sum int32) {
	if yes && tenth < third && huge > 0 {
		sum = dst + src + i + f + l + file + godppHidden
	}
	return sum + int32(embed.Len32(uint32(compiled))+Count("aa", "a"))
}

//godpp:compile
func twice[T int32 | float64](x T) T { return 2 * x }

type counter struct{ step, calls int32 }

//godpp:compile
func (src counter) next(x int32) int32 {
	src.calls++
	return x + src.step*src.calls
}

//godpp:compile
func (c *counter) peek(x int32) int32 { return x + c.step }

type box[T int32 | float64] struct{ value T }

//godpp:compile
func (b box[T]) add(x T) T { return x + b.value }

//godpp:compile
func deferred(x int32) (y int32) {
	defer func() { _ = recover() }()
	return 50 / x
}

//godpp:compile
func variadic(xs ...int) int { return len(xs) }

//godpp:compile
func (len counter) hiding(x int32) int32 { return x + len.step }
`,
	"own_test.go": "package main\n\n//godpp:compile\nfunc inTest(x int32) bool { return x > 0 }\n",
}

const fresh = "own 30 true\nforeign 337 true\nhidden 34 true\ngeneric 20 true\ncopy 12 true\npointer 13 true\nboxed 14 true\ndeferred 5 true\n"

type module struct {
	*testing.T
	dir string
}

func (m module) generate(o options, patterns ...string) (string, error) {
	var out strings.Builder
	err := run(&out, m.dir, o, patterns)
	return out.String(), err
}

func (m module) edit(name, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	require.NoError(m, err)
	require.Contains(m, string(text), old)
	sourcetest.Write(m, m.dir, map[string]string{name: strings.ReplaceAll(string(text), old, replacement)})
}

func (m module) prints(flags ...string) string {
	return sourcetest.Go(m, m.dir, append(append([]string{"run"}, flags...), ".")...)
}

func TestAUsersModule(t *testing.T) {
	m := module{t, sourcetest.Program(t, user)}
	_, err := m.generate(options{check: true}, "./...")
	require.ErrorContains(t, err, "own.godpp.go")
	require.NoFileExists(t, filepath.Join(m.dir, "own.godpp.go"))

	report, err := m.generate(options{verbose: true}, "./...")
	require.NoError(t, err)
	assert.Contains(t, report, "own.go:4: own: inlined")
	assert.Contains(t, report, "not inlined: awkward.go:41: Go inlines no function with a defer")
	require.FileExists(t, filepath.Join(m.dir, "own.godpp_test.go"))
	require.Equal(t, fresh, m.prints())
	_, err = m.generate(options{check: true}, "./...")
	require.NoError(t, err)
	m.tryEveryBuild()

	// Each edit below leaves the generated files as they are, and is undone by the next.
	for _, c := range []struct{ file, old, edited, was, is string }{
		{"own.go", "x + helper", "x - helper", "own 30 true", "own -10 false"},
		{"helper.go", "2 * x", "5 * x", "own 30 true", "own 60 false"},
		{"lib/lib.go", "3 * x", "4 * x", "foreign 337 true", "foreign 347 false"},
		{"lib/offset.go", "= 7", "= 8", "foreign 337 true", "foreign 338 false"},
		{"lib/offset.go", "int16", "int8", "foreign 337 true", "foreign 81 false"},
	} {
		m.edit(c.file, c.old, c.edited)
		assert.Equal(t, strings.Replace(fresh, c.was, c.is, 1), m.prints(), c.file)
		m.edit(c.file, c.edited, c.old)
	}

	m.edit("own.go", "\n", "\r\n")
	m.edit("lib/lib.go", "3 * x", "4 * x")
	_, err = m.generate(options{}, "./lib")
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(fresh, "337 true", "347 false", 1), m.prints(), "only the helper's package is generated again")

	require.NoError(t, os.Remove(filepath.Join(m.dir, "own_test.go")))
	require.NoError(t, os.Rename(filepath.Join(m.dir, "own.go"), filepath.Join(m.dir, "moved.go")))
	m.edit("foreign.go", "//godpp:compile", "")
	_, err = m.generate(options{})
	require.NoError(t, err)
	for _, pattern := range []string{"own.godpp*", "foreign.godpp*"} {
		left, _ := filepath.Glob(filepath.Join(m.dir, pattern))
		assert.Empty(t, left)
	}
	assert.Equal(t, strings.Replace(fresh, "337 true", "347 false", 1), m.prints())
}

func (m module) tryEveryBuild() {
	for _, mode := range []string{"-race", "-cover", "-trimpath=false", "-gcflags=-l", "-tags=purego"} {
		assert.Equal(m, fresh, m.prints(mode), mode)
	}
	sourcetest.Go(m, m.dir, "vet", "./...")
	m.Run("platforms", func(t *testing.T) {
		for _, target := range [][2]string{{"linux", "386"}, {"darwin", "arm64"}, {"windows", "amd64"}} {
			t.Setenv("GOOS", target[0])
			t.Setenv("GOARCH", target[1])
			sourcetest.Go(t, m.dir, "vet", "./...")
		}
	})
}

// TestAChangeInNoEmbeddedFileIsNoticed gives each function a file of its own, so that it alone goes stale.
func TestAChangeInNoEmbeddedFileIsNoticed(t *testing.T) {
	const mark, withLib = "package main\n\n//godpp:compile\n", "package main\n\nimport \"example.com/user/lib\"\n\n//godpp:compile\n"
	shows, _, _ := strings.Cut(user["main.go"], "func main")
	files := map[string]string{
		"main.go":   shows + "func main() {\n",
		"narrow.go": "//go:build !wide\n\npackage main\n\ntype word int8\ntype short = int8\n",
		"wide.go":   "//go:build wide\n\npackage main\n\ntype word int16\ntype short = int16\n",
		"types.go": `package main

type inner struct{}
type middle struct{ inner }
type other struct{}
type outer struct {
	middle
	other
}

func (inner) near() int32 { return 1 }
func (inner) far() int32  { return 1 }
func (inner) kept() int32 { return 1 }
`,
		"lib/lib.go": "package lib\n\ntype Small = int8\n\nconst Two = 2\nconst Step int8 = 20\n",
	}
	var before, after string
	for _, c := range []struct{ name, start, body, was, is string }{
		{"named", mark, "return int32(word(x) * 20)", "-56", "200 false"},
		{"aliased", mark, "return int32(short(x) * 20)", "-56", "200 false"},
		{"foreign", withLib, "return int32(lib.Small(x) * 20)", "-56", "200 false"},
		{"untyped", withLib, "return x + 7/lib.Two*2", "16", "17 false"},
		{"typed", withLib, "y := lib.Step; return x + int32(y*10)", "-46", "210 false"},
		{"near", mark, "var m middle; return x + m.near()", "11", "12 false"},
		{"far", mark, "var o outer; return x + o.far()", "11", "13 false"},
		{"kept", mark, "var o outer; return x + o.kept()", "11", "11 true"},
	} {
		files[c.name+".go"] = c.start + "func " + c.name + "(x int32) int32 { " + c.body + " }\n"
		files["main.go"] += "show(`" + c.name + "`, " + c.name + ")\n"
		before, after = before+c.name+" "+c.was+" true\n", after+c.name+" "+c.is+"\n"
	}
	files["main.go"] += "}\n"
	m := module{t, sourcetest.Program(t, files)}
	_, err := m.generate(options{})
	require.NoError(t, err)
	require.Equal(t, before, m.prints())

	m.edit("lib/lib.go", "int8", "int16")
	m.edit("lib/lib.go", "Two = 2", "Two = 2.0")
	sourcetest.Write(t, m.dir, map[string]string{"new.go": "package main\n\nfunc (*middle) near() int32 { return 2 }\nfunc (other) far(...int) int32 { return 3 }\n"})
	assert.Equal(t, after, m.prints("-tags=wide"))
}

func TestNothingIsWrittenOverOrFromBrokenSource(t *testing.T) {
	const notes = "package user\n\n// My own notes.\n"
	m := module{t, sourcetest.Module(t, map[string]string{"a.go": "package user\n\n//godpp:compile\nfunc f(x int) int { return y }\n", "a.godpp.go": notes})}
	_, err := m.generate(options{})
	require.ErrorContains(t, err, "a.go:4:28: undefined: y")

	m.edit("a.go", "return y", "return x")
	_, err = m.generate(options{})
	require.ErrorContains(t, err, "a.godpp.go is in the way")
	text, err := os.ReadFile(filepath.Join(m.dir, "a.godpp.go"))
	require.NoError(t, err)
	assert.Equal(t, notes, string(text))
}

func TestASourceThatCannotBeEmbeddedIsAnError(t *testing.T) {
	m := module{t, sourcetest.Module(t, map[string]string{
		"a.go":   "package user\n\n//godpp:compile\nfunc f(x int) int { return g(x) }\n",
		"aux.go": "package user\n\nfunc g(x int) int { return x }\n",
	})}
	_, err := m.generate(options{})
	require.ErrorContains(t, err, "aux.go holds code of a marked function, and Go embeds no file of that name")

	require.NoError(t, os.Rename(filepath.Join(m.dir, "aux.go"), filepath.Join(m.dir, "g.txt")))
	require.NoError(t, os.Symlink("g.txt", filepath.Join(m.dir, "g.go")))
	_, err = m.generate(options{})
	require.ErrorContains(t, err, "g.go holds code of a marked function, and Go embeds no symbolic link")
	require.NoFileExists(t, filepath.Join(m.dir, "a.godpp.go"))
}

func TestARenamedPackageIsGeneratedAgainAndFormatted(t *testing.T) {
	m := module{t, sourcetest.Module(t, map[string]string{
		"a.go":      "package user\n\n//godpp:compile\nfunc f(x struct{ A, B int32 }) int32 { return x.A }\n",
		"a_test.go": "package user\n\n//godpp:compile\nfunc g(x int32) int32 { return x }\n",
	})}
	_, err := m.generate(options{})
	require.NoError(t, err)
	m.edit("a.go", "package user", "package renamed")
	m.edit("a_test.go", "package user", "package renamed")
	_, err = m.generate(options{})
	require.NoError(t, err)

	for _, name := range []string{"a.godpp.go", "a.godpp_test.go"} {
		text, err := os.ReadFile(filepath.Join(m.dir, name))
		require.NoError(t, err)
		assert.Contains(t, string(text), "\npackage renamed\n")
		formatted, err := format.Source(text)
		require.NoError(t, err)
		assert.Equal(t, string(formatted), string(text))
	}
}
