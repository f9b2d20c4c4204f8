package main

import (
	"math/rand/v2"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/godpp/godpp/examples/internal/demo"
)

// The columns of TPC-H that the two queries read. Each key is unique in its table.
// Any column may have nulls but those keys and the priority.
type (
	customers struct {
		key     *array.Int64
		segment *array.String
	}
	orders struct {
		key, customer *array.Int64
		date          *array.Date32
		priority      *array.Int32
	}
	items struct {
		order                          *array.Int64
		shipDate                       *array.Date32
		returnFlag, lineStatus         *array.String
		quantity, price, discount, tax *array.Float64
	}
)

func date(text string) arrow.Date32 {
	return arrow.Date32FromTime(demo.Must(time.Parse(time.DateOnly, text)))
}

// generate makes tables in TPC-H's proportions, with n items, and the given share of nulls.
func generate(n int, nulls float64) (*customers, *orders, *items) {
	r, mem := rand.New(rand.NewPCG(1, 2)), memory.NewGoAllocator()
	first, today := date("1992-01-01"), date("1995-06-17")
	segments := []string{"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"}
	nullable, required := source{r, nulls}, source{r, 0}
	nCustomers, nOrders := n/40+1, (n+3)/4
	orderKey := func(order int) int64 { return int64(order/8)*32 + int64(order%8) + 1 }
	floats := func(f func(int) float64) *array.Float64 {
		return build(nullable, array.NewFloat64Builder(mem), n, f).(*array.Float64)
	}

	c := &customers{
		key:     build(required, array.NewInt64Builder(mem), nCustomers, func(i int) int64 { return int64(i + 1) }).(*array.Int64),
		segment: build(nullable, array.NewStringBuilder(mem), nCustomers, func(int) string { return segments[r.IntN(5)] }).(*array.String),
	}
	o := &orders{
		key:      build(required, array.NewInt64Builder(mem), nOrders, orderKey).(*array.Int64),
		customer: build(nullable, array.NewInt64Builder(mem), nOrders, func(int) int64 { return c.key.Value(r.IntN(nCustomers)) }).(*array.Int64),
		date:     build(nullable, array.NewDate32Builder(mem), nOrders, func(int) arrow.Date32 { return first + arrow.Date32(r.IntN(2406)) }).(*array.Date32),
		priority: build(required, array.NewInt32Builder(mem), nOrders, func(int) int32 { return r.Int32N(3) }).(*array.Int32),
	}
	l := &items{
		order:    build(nullable, array.NewInt64Builder(mem), n, func(i int) int64 { return orderKey(i / 4) }).(*array.Int64),
		shipDate: build(nullable, array.NewDate32Builder(mem), n, func(i int) arrow.Date32 { return o.date.Value(i/4) + 1 + arrow.Date32(r.IntN(121)) }).(*array.Date32),
		quantity: floats(func(int) float64 { return float64(1 + r.IntN(50)) }),
		discount: floats(func(int) float64 { return float64(r.IntN(11)) / 100 }),
		tax:      floats(func(int) float64 { return float64(r.IntN(9)) / 100 }),
	}
	l.price = floats(func(i int) float64 { return l.quantity.Value(i) * (900 + 1200*r.Float64()) })
	l.returnFlag = build(nullable, array.NewStringBuilder(mem), n, func(i int) string {
		if received := l.shipDate.Value(i) + 1 + arrow.Date32(r.IntN(30)); received > today {
			return "N"
		}
		return [...]string{"A", "R"}[r.IntN(2)]
	}).(*array.String)
	l.lineStatus = build(nullable, array.NewStringBuilder(mem), n, func(i int) string {
		if l.shipDate.Value(i) > today {
			return "O"
		}
		return "F"
	}).(*array.String)
	return c, o, l
}

// A source decides which rows are null, and where an array starts.
type source struct {
	*rand.Rand
	nulls float64
}

type builder[T any] interface {
	array.Builder
	AppendValues(values []T, valid []bool)
}

// build returns n values as a slice from the middle of a longer array.
// A null keeps a likely value under it, so a query that counted it would be wrong.
func build[T any](s source, b builder[T], n int, value func(i int) T) arrow.Array {
	values, isValid := make([]T, n), make([]bool, n)
	for i := range values {
		values[i], isValid[i] = value(i), s.Float64() >= s.nulls
	}
	start := min(1+s.IntN(100), n)
	b.Reserve(start + n + 1)
	b.AppendValues(values[n-start:], nil)
	b.AppendValues(values, isValid)
	b.AppendNull()
	return array.NewSlice(b.NewArray(), int64(start), int64(start+n))
}
