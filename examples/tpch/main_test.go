package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestQueriesAgreeWithPlainLoops(t *testing.T) {
	for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
		for _, rows := range []int{0, 1, 9, 3000, 70_001} {
			for _, nulls := range []float64{0, 0.02, 0.6, 1} {
				if _, err := run(p, rows, nulls); err != nil {
					t.Errorf("%v, %d rows, %v nulls: %v", p, rows, nulls, err)
				}
			}
		}
	}
}

// parse returns the values of a JSON list, as a slice that leaves out the first.
func parse[A arrow.Array](t *testing.T, kind arrow.DataType, list string) A {
	whole, _, err := array.FromJSON(memory.NewGoAllocator(), kind, strings.NewReader(list))
	demotest.Succeeds(t, err)
	return array.NewSlice(whole, 1, int64(whole.Len())).(A)
}

func TestNullsBehaveAsInSQL(t *testing.T) {
	kinds, null := arrow.PrimitiveTypes, math.NaN()
	ints := func(list string) *array.Int64 { return parse[*array.Int64](t, kinds.Int64, list) }
	floats := func(list string) *array.Float64 { return parse[*array.Float64](t, kinds.Float64, list) }
	dates := func(list string) *array.Date32 { return parse[*array.Date32](t, kinds.Date32, list) }
	texts := func(list string) *array.String { return parse[*array.String](t, arrow.BinaryTypes.String, list) }
	// The keys of 0 would match the zeros that lie under the nulls.
	c := &customers{ints(`[9, 0, 1]`), texts(`["x", "BUILDING", null]`)}
	o := &orders{
		key:      ints(`[9, 0, 1, 2]`),
		customer: ints(`[9, 0, 0, null]`),
		date:     dates(`[null, "1995-01-02", "1995-01-01", "1995-01-01"]`),
		priority: parse[*array.Int32](t, kinds.Int32, `[9, 5, 6, 7]`),
	}
	l := &items{
		order:      ints(`[9, 1, 0, null, 2, 0]`),
		shipDate:   dates(`[null, "1996-01-01", "1996-01-01", "1996-01-01", "1996-01-01", null]`),
		returnFlag: texts(`["x", "R", null, null, "R", "A"]`),
		lineStatus: texts(`["x", "F", "O", "O", "F", "F"]`),
		quantity:   floats(`[9, null, 2, 4, null, 1]`),
		price:      floats(`[9, 100, 40, 20, 300, 1]`),
		discount:   floats(`[9, null, 0.5, 0.25, 0.5, 0]`),
		tax:        floats(`[9, 0, 0.5, null, null, 0]`),
	}
	want1 := []summary{
		{"", "O", [4]float64{6, 60, 35, 30}, [3]float64{3, 30, 0.375}, 2},
		{"R", "F", [4]float64{null, 400, 150, null}, [3]float64{null, 200, 0.5}, 2},
	}
	if got := q1(policy.Par, l); !slices.EqualFunc(got, want1, summary.equal) {
		t.Errorf("Q1 is %v, not %v", got, want1)
	}
	want3 := []unshipped{{0, 20, date("1995-01-02"), 5}, {1, null, date("1995-01-01"), 6}}
	if got := q3(policy.Par, c, o, l); !slices.EqualFunc(got, want3, unshipped.equal) {
		t.Errorf("Q3 is %v, not %v", got, want3)
	}
}

func TestViewsShareArrowsMemory(t *testing.T) {
	_, _, l := generate(1000, 0.5)
	a := l.returnFlag
	rows, flags := valid(a), packed(a)
	if rows.Offset == 0 || flags.Offsets[0] == 0 {
		t.Error("the generated array is not a slice of another")
	}
	if &rows.Bytes[0] != &a.NullBitmapBytes()[0] || &flags.Bytes[flags.Offsets[0]] != &a.ValueBytes()[0] {
		t.Error("a view is a copy")
	}
}

func TestBadFlags(t *testing.T) {
	_, err := run(policy.Par, -1, 0)
	demotest.Fails(t, err, "-rows is -1")
	_, err = run(policy.Par, 1, math.NaN())
	demotest.Fails(t, err, "-nulls is NaN")
}
