package marked

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/compiled"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// early is made before the generated code has registered compose.
var early = op.Func(affine{1, 0}, compose)

// A trial is one run of every algorithm, with the marked functions or with plain ones that call them.
type trial struct {
	p      policy.Policy
	plain  bool
	ints   []int32
	maps   []affine
	points []point
	people []*person
	heads  []bool

	results []string
}

func unary[A, R any](t *trial, f func(A) R) func(A) R {
	if t.plain {
		return func(a A) R { return f(a) }
	}
	return f
}

func binary[A, B, R any](t *trial, f func(A, B) R) func(A, B) R {
	if t.plain {
		return func(a A, b B) R { return f(a, b) }
	}
	return f
}

func newTrial(p policy.Policy, n int, plain bool) *trial {
	t, random := &trial{p: p, plain: plain}, rand.New(rand.NewPCG(uint64(n), 1))
	floats := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 1e-40, -1e-40, -3, 2.5, math.NaN()}
	floats = floats[:len(floats)-n%2]
	for i := range n {
		x := floats[random.IntN(len(floats))]
		t.ints = append(t.ints, random.Int32N(60)-20)
		t.maps = append(t.maps, affine{random.Uint32() | 1, random.Uint32()})
		t.points = append(t.points, point{float32(x), int32(i * 7)})
		t.people = append(t.people, &person{fmt.Sprint(random.IntN(3)), x, int8(random.IntN(3) - 1), uint16(random.IntN(2) << 15)})
		t.heads = append(t.heads, random.IntN(1+i/8) == 0)
	}
	return t
}

func (t *trial) note(name string, results ...any) {
	t.results = append(t.results, name+fmt.Sprint(results...))
}

// of returns a function that notes a call's results, which may be all its arguments.
func (t *trial) of(name string) func(results ...any) {
	return func(results ...any) { t.note(name, results...) }
}

func (t *trial) vectors() {
	p, n := t.p, len(t.ints)
	s := saxpy{1.5, make([]float32, n), make([]float32, n)}
	for i, x := range t.ints {
		s.x[i], s.y[i] = float32(x), float32(i)
	}
	at, try := s.at, unary(t, failFrom13)
	if t.plain {
		at = func(i int) { s.at(i) }
	}
	t.note("ForEach", vector.ForEach(p, n, at), s.y)
	t.note("TryForEach", vector.TryForEach(p, n, try))

	words, floats, ints, flags := make([]uint32, n), make([]float64, n), slices.Clone(t.ints), make([]bool, n)
	t.note("Tabulate", vector.Tabulate(p, words, unary(t, hash)), words)
	t.note("Transform", vector.Transform(p, floats, t.ints, unary(t, square)), floats)
	t.note("Transform2", vector.Transform2(p, flags, t.ints, make([]int32, n), binary(t, sameTen)), flags)
	t.note("TransformIf", vector.TransformIf(p, ints, ints, unary(t, odd), unary(t, hundredOver)), ints)
	t.note("ReplaceIf", vector.ReplaceIf(p, ints, ints, -7, unary(t, odd)), ints)
	clear(floats)
	t.note("TransformFlagged", vector.TransformFlagged(p, floats, t.ints, t.heads, unary(t, square)), floats)
	maps := slices.Clone(t.maps)
	t.note("AdjacentDifferenceFunc", vector.AdjacentDifferenceFunc(p, maps, maps, binary(t, compose)), maps)

	column, points := []vector.Column[point]{vector.Field(ints, unary(t, idOf))}, make([]point, n)
	t.note("ToColumns", vector.ToColumns(p, column, t.points), ints)
	t.note("FromColumns", vector.FromColumns(p, points, column), points)
}

func (t *trial) operator() op.Op[affine] {
	if t.plain {
		return op.Func(affine{1, 0}, binary(t, compose))
	}
	return early
}

func (t *trial) scans() {
	p, o, first := t.p, t.operator(), affine{3, 5}
	for name, run := range map[string]func(dst, src []affine) (affine, error){
		"Inclusive":         func(dst, src []affine) (affine, error) { return first, scan.Inclusive(p, dst, src, o) },
		"Exclusive":         func(dst, src []affine) (affine, error) { return scan.Exclusive(p, dst, src, first, o) },
		"InclusiveBackward": func(dst, src []affine) (affine, error) { return first, scan.InclusiveBackward(p, dst, src, o) },
		"ExclusiveBackward": func(dst, src []affine) (affine, error) { return scan.ExclusiveBackward(p, dst, src, first, o) },
		"SegmentedInclusive": func(dst, src []affine) (affine, error) {
			return first, scan.SegmentedInclusive(p, dst, src, t.heads, o)
		},
		"ExclusiveByKeyFunc": func(dst, src []affine) (affine, error) {
			return first, scan.ExclusiveByKeyFunc(p, dst, t.ints, src, first, binary(t, sameTen), o)
		},
		"SegmentedInclusiveBackward": func(dst, src []affine) (affine, error) {
			return first, scan.SegmentedInclusiveBackward(p, dst, src, t.heads, o)
		},
		"SegmentedExclusiveBackward": func(dst, src []affine) (affine, error) {
			return first, scan.SegmentedExclusiveBackward(p, dst, src, t.heads, first, o)
		},
	} {
		apart, inPlace := make([]affine, len(t.maps)), slices.Clone(t.maps)
		t.of(name)(run(apart, t.maps))
		t.of(name + " in place")(run(inPlace, inPlace))
		t.note(name+" wrote", apart, inPlace)
	}
	words, floats := make([]uint32, len(t.ints)), make([]float64, len(t.ints))
	t.note("InclusiveFromIndex", scan.InclusiveFromIndex(p, words, unary(t, hash), op.Sum[uint32]()), words)
	t.note("TransformInclusive", scan.TransformInclusive(p, floats, t.ints, unary(t, square), op.Sum[float64]()), floats)
}

func (t *trial) reductions() {
	p, o := t.p, t.operator()
	t.of("Reduce")(reduce.Reduce(p, t.maps, o))
	t.of("ByKeyFunc")(reduce.ByKeyFunc(p, nil, nil, t.ints, t.maps, binary(t, sameTen), o))
	t.of("GroupBy")(reduce.GroupBy(p, nil, nil, t.ints, t.maps, o))
	t.of("Transform")(reduce.Transform(p, t.ints, unary(t, square), op.Sum[float64]()))
	t.of("FromIndex")(reduce.FromIndex(p, len(t.ints), unary(t, hash), op.Sum[uint32]()))
	t.of("CountIf")(reduce.CountIf(p, t.ints, unary(t, odd)))
	t.of("CountRunsFunc")(reduce.CountRunsFunc(p, t.ints, binary(t, sameTen)))
	t.of("ArgMinMaxFunc")(reduce.ArgMinMaxFunc(p, t.points, binary(t, byX)))

	late := make([]int32, len(t.ints)+1)
	late[len(late)*7/8] = 11
	t.of("FindIf")(reduce.FindIf(p, late, unary(t, odd)))
	t.of("All")(reduce.All(p, late, unary(t, odd)))
	t.of("MismatchFunc")(reduce.MismatchFunc(p, late, make([]int32, len(late)), binary(t, sameTen)))
	t.of("IsPartitioned")(compact.IsPartitioned(p, late, unary(t, odd)))
}

func (t *trial) compactions() {
	p, n := t.p, len(t.ints)
	t.of("If")(compact.If(p, make([]int32, n), t.ints, unary(t, odd)))
	t.of("RemoveIf")(compact.RemoveIf(p, nil, t.ints, unary(t, odd)))
	t.of("IndicesIf")(compact.IndicesIf[int](p, nil, t.ints, unary(t, odd)))
	t.of("UniqueFunc")(compact.UniqueFunc(p, nil, t.ints, binary(t, sameTen)))

	ints, offsets := slices.Clone(t.ints), make([]int, 4)
	t.of("Partition")(compact.Partition(p, ints, unary(t, odd)))
	t.of("IsPartitioned now")(compact.IsPartitioned(p, ints, unary(t, odd)))
	t.note("Partition wrote", ints)
	t.note("SplitBy", compact.SplitBy(p, ints, offsets, t.ints, unary(t, residue)), ints, offsets)
	t.of("Split3")(compact.Split3(p, ints, t.ints, unary(t, residue)))

	choose, write := everyThird, repeat
	if t.plain {
		choose = func(i int) (uint32, bool) { return everyThird(i) } //nolint:gocritic // a literal is never compiled
		write = func(i int, out []uint32) { repeat(i, out) }
	}
	t.of("FromIndex")(compact.FromIndex(p, nil, n, choose))
	t.of("Generate")(compact.Generate(p, nil, n, unary(t, repeats), write))
}

func (t *trial) sorts() {
	p, n := t.p, len(t.points)
	for i, order := range []func(a, b point) int{byX, byLastDigit, byLess} {
		if i == 2 && n%2 == 0 { // with a NaN it is no order, which another test has
			continue
		}
		name, order := fmt.Sprint("order ", i, " "), binary(t, order)
		points, vals := slices.Clone(t.points), slices.Clone(t.ints)
		t.note(name+"PairsFunc", sort.PairsFunc(p, points, vals, order), points, vals)
		t.of(name + "IsSortedUntilFunc")(sort.IsSortedUntilFunc(p, append(points, t.points...), order))

		a, b, merged := slices.Clone(t.points[:n/3]), slices.Clone(t.points[n/3:]), make([]point, n)
		t.note(name+"StableFunc", sort.StableFunc(p, a, order), sort.StableFunc(p, b, order), a, b)
		t.note(name+"MergeFunc", sort.MergeFunc(p, merged, a, b, order), merged)
		t.note(name+"MergePairsFunc", sort.MergePairsFunc(p, merged, vals, a, t.ints[:n/3], b, t.ints[n/3:], order), merged, vals)
		t.of(name + "UnionFunc")(sort.UnionFunc(p, nil, a, b, order))
		t.of(name + "IntersectionFunc")(sort.IntersectionFunc(p, nil, b, a, order))
		t.of(name + "SymmetricDifferenceFunc")(sort.SymmetricDifferenceFunc(p, nil, a, b, order))
	}
	points, places, found := slices.Clone(t.points), make([]int, n), make([]bool, n)
	t.note("By", sort.By(p, points, unary(t, xOf)), points)
	t.note("by digit", sort.StableFunc(p, points, byLastDigit))
	t.note("UpperBoundFunc", sort.UpperBoundFunc(p, places, points, t.ints, binary(t, lastDigitWith)), places)
	t.note("ContainsFunc", sort.ContainsFunc(p, found, points, t.ints, binary(t, lastDigitWith)), found)

	people := slices.Clone(t.people)
	t.note("people", sort.StableFunc(p, people, binary(t, byEverything)))
	for i, someone := range people {
		places[i] = slices.Index(t.people, someone)
	}
	t.note("people's order", places)
}

func TestCompiledFunctionsGiveThePlainResults(t *testing.T) {
	defer tiling.Shrink(128)()
	for _, n := range []int{0, 1, 2, 31, 300, 1025, 17000} {
		for _, p := range []policy.Policy{policy.Seq, policy.Par.WithWorkers(3), policy.Device} {
			if n > 2000 && (testing.Short() || p.String() != "par") {
				continue
			}
			want, got := newTrial(p, n, true), newTrial(p, n, false)
			for _, trial := range []*trial{want, got} {
				trial.vectors()
				trial.scans()
				trial.reductions()
				trial.compactions()
				trial.sorts()
				slices.Sort(trial.results)
			}
			require.Len(t, got.results, len(want.results))
			for i, result := range got.results {
				assert.NotContains(t, result, policy.ErrInvalid.Error())
				if result != want.results[i] {
					t.Errorf("%v, %d elements:\n got %.300s\nwant %.300s", p, n, result, want.results[i])
				}
			}
		}
	}
}

func TestTheMarkedFunctionsAreCompiled(t *testing.T) {
	require.NoError(t, errors.Join(compiled.Check(odd), compiled.Check(saxpy{}.at), compiled.Check(compose)))
	require.ErrorIs(t, compiled.Check(func() {}), registry.ErrNotCompiled)
	require.ErrorIs(t, compiled.Check((func())(nil)), registry.ErrNotCompiled)
	require.ErrorContains(t, compiled.Check(7), "no function")

	entry, _, err := registry.Find(byEverything)
	require.NoError(t, err)
	assert.Len(t, entry.Keys, 4)
}

func TestAnInconsistentOrderLosesNoElement(t *testing.T) {
	defer tiling.Shrink(128)()
	for _, order := range []func(a, b point) int{byNothing, byLess} {
		given := newTrial(policy.Par, 3000, false).points
		points, vals := slices.Clone(given), make([]int32, len(given))
		require.NoError(t, sort.StableFunc(policy.Par, points, order))
		require.NoError(t, sort.PairsFunc(policy.Par, points, vals, order))
		slices.SortFunc(points, func(a, b point) int { return int(a.id - b.id) })
		assert.Equal(t, fmt.Sprint(given), fmt.Sprint(points))
	}
}

func TestAPanicShowsTheLineOfTheSource(t *testing.T) {
	stackOf := func(f func()) (stack string) {
		defer func() { stack = string(recover().(*policy.PanicError).Stack) }()
		f()
		return ""
	}
	assert.Contains(t, stackOf(func() { _ = vector.Transform(policy.Par, make([]int32, 100), make([]int32, 100), hundredOver) }), "marked.go:20")

	people := newTrial(policy.Par, 300, false).people
	people[200] = nil
	assert.Contains(t, stackOf(func() { _ = sort.Func(policy.Par, people, byEverything) }), "marked.go:")
}
