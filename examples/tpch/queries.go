package main

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// The queries' parameters.
var q1Date, q3Date, q3Segment, q3Limit = date("1998-09-02"), date("1995-03-15"), "BUILDING", 10

// A summary is a row of Q1. A null number is NaN, and a null flag is "", which sorts first.
type summary struct {
	returnFlag, lineStatus string
	sums                   [4]float64 // quantity, price, discounted price, charge
	means                  [3]float64 // quantity, price, discount
	count                  int
}

// q1 is the pricing summary:
//
//	SELECT returnflag, linestatus, sum(quantity), sum(price), sum(price*(1-discount)),
//	       sum(price*(1-discount)*(1+tax)), avg(quantity), avg(price), avg(discount), count(*)
//	FROM items WHERE shipdate <= q1Date
//	GROUP BY returnflag, linestatus ORDER BY returnflag, linestatus
func q1(p policy.Policy, l *items) []summary {
	ids := make([]uint8, l.shipDate.Len())
	firstRows := demo.Must(reduce.GroupIDs(p, ids, key(l.returnFlag), key(l.lineStatus)))
	groups := len(firstRows)

	shipped := where(p, l.shipDate, op.LessOrEqual(q1Date))
	counts := make([]int, groups)
	demo.Check(reduce.CountByIndexMasked(p, counts, ids, shipped))
	quantity, meanQuantity := aggregate(p, groups, l.quantity.Values(), ids, notNull(p, shipped, l.quantity))
	price, meanPrice := aggregate(p, groups, l.price.Values(), ids, notNull(p, shipped, l.price))
	_, meanDiscount := aggregate(p, groups, l.discount.Values(), ids, notNull(p, shipped, l.discount))

	// Arithmetic runs on every row, whatever lies under a null. The bitmaps say which results count.
	amounts := policy.Borrow[float64](p, len(ids))
	defer amounts.Return()
	applyRates(p, amounts.Data, l.price.Values(), -1, l.discount.Values())
	discounted, _ := aggregate(p, groups, amounts.Data, ids, notNull(p, shipped, l.price, l.discount))
	applyRates(p, amounts.Data, amounts.Data, +1, l.tax.Values())
	charge, _ := aggregate(p, groups, amounts.Data, ids, notNull(p, shipped, l.price, l.discount, l.tax))

	flags, statuses, order := make([]string, groups), make([]string, groups), make([]int32, groups)
	for g, row := range firstRows {
		flags[g], statuses[g] = text(l.returnFlag, row), text(l.lineStatus, row)
	}
	demo.Check(sort.IndicesBy(p, order, sort.Asc(flags), sort.Asc(statuses)))
	var rows []summary
	for _, g := range order {
		if counts[g] > 0 {
			rows = append(rows, summary{
				flags[g], statuses[g],
				[4]float64{quantity[g], price[g], discounted[g], charge[g]},
				[3]float64{meanQuantity[g], meanPrice[g], meanDiscount[g]}, counts[g],
			})
		}
	}
	return rows
}

// An unshipped is a row of Q3. A null revenue is NaN, which sorts last.
type unshipped struct {
	order    int64
	revenue  float64
	date     arrow.Date32
	priority int32
}

// q3 finds the unshipped orders that are worth most:
//
//	SELECT orderkey, sum(price*(1-discount)) AS revenue, orderdate, shippriority
//	FROM customers JOIN orders USING (custkey) JOIN items USING (orderkey)
//	WHERE segment = q3Segment AND orderdate < q3Date AND shipdate > q3Date
//	GROUP BY orderkey, orderdate, shippriority
//	ORDER BY revenue DESC, orderdate, orderkey LIMIT q3Limit
func q3(p policy.Policy, c *customers, o *orders, l *items) []unshipped {
	// The joins return row numbers, and gathers fetch only the values that are needed.
	early := notNull(p, where(p, o.date, op.Less(q3Date)), o.customer)
	wanted := demo.Must(hashmap.SemiJoinMasked[int32](p, nil, o.customer.Values(), c.key.Values(), early, equals(p, c.segment, q3Segment)))
	late := notNull(p, where(p, l.shipDate, op.Greater(q3Date)), l.order)
	itemRows, matches := demo.Must2(hashmap.JoinMasked[int32](p, nil, nil, l.order.Values(), take(p, o.key.Values(), wanted), late, column.Ones(len(wanted))))

	// An order's row decides its key, date and priority, so that alone is the group.
	orderRows, ids := take(p, wanted, matches), make([]int32, len(matches))
	groupRows := demo.Must(reduce.DictionaryEncode(p, ids, nil, orderRows))
	amounts, priced := take(p, l.price.Values(), itemRows), column.NewBitmap(len(itemRows))
	applyRates(p, amounts, amounts, -1, take(p, l.discount.Values(), itemRows))
	demo.Check(bitmap.Gather(p, priced, notNull(p, late, l.price, l.discount), itemRows))
	revenue, _ := aggregate(p, len(groupRows), amounts, ids, priced)

	keys, dates, order := take(p, o.key.Values(), groupRows), take(p, o.date.Values(), groupRows), make([]int32, len(groupRows))
	demo.Check(sort.IndicesBy(p, order, sort.Desc(revenue), sort.Asc(dates), sort.Asc(keys)))
	var rows []unshipped
	for _, g := range order[:min(q3Limit, len(order))] {
		rows = append(rows, unshipped{keys[g], revenue[g], dates[g], o.priority.Value(int(groupRows[g]))})
	}
	return rows
}

// key makes a column to group by, in which the nulls are one group.
func key(a *array.String) reduce.KeyColumn { return reduce.PackedKey(packed(a)).Nullable(valid(a)) }

// where returns the rows whose date passes the test. A null passes none.
func where(p policy.Policy, dates *array.Date32, test op.Test[arrow.Date32]) column.Bitmap {
	rows := column.NewBitmap(dates.Len())
	demo.Check(bitmap.Where(p, rows, dates.Values(), test))
	demo.Check(bitmap.And(p, rows, rows, valid(dates)))
	return rows
}

// equals returns the rows that hold the given string.
func equals(p policy.Policy, a *array.String, want string) column.Bitmap {
	strings, flags, rows := packed(a), make([]bool, a.Len()), column.NewBitmap(a.Len())
	demo.Check(vector.Tabulate(p, flags, func(i int) bool { return strings.At(i) == want }))
	demo.Check(bitmap.FromFlags(p, rows, flags))
	return notNull(p, rows, a)
}

// notNull returns those of the rows in which none of the arrays is null.
func notNull(p policy.Policy, rows column.Bitmap, arrays ...arrow.Array) column.Bitmap {
	kept := column.NewBitmap(rows.Len)
	for _, a := range arrays {
		demo.Check(bitmap.And(p, kept, rows, valid(a)))
		rows = kept
	}
	return rows
}

// aggregate returns SQL's sum and avg of each group, over the given rows. Both are null for a group with none.
func aggregate[I op.Integer](p policy.Policy, groups int, values []float64, ids []I, rows column.Bitmap) (sums, means []float64) {
	sums, means = make([]float64, groups), make([]float64, groups)
	counts := make([]int, groups)
	demo.Check(reduce.SumByIndexMasked(p, sums, values, ids, rows))
	demo.Check(reduce.CountByIndexMasked(p, counts, ids, rows))
	for g, count := range counts {
		if count == 0 {
			sums[g] = math.NaN()
		}
		means[g] = sums[g] / float64(count)
	}
	return sums, means
}

// applyRates sets dst to the amounts with their rates added, or taken off if sign is -1.
func applyRates(p policy.Policy, dst, amounts []float64, sign float64, rates []float64) {
	demo.Check(vector.ForEachRange(p, len(dst), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			dst[i] = amounts[i] * (1 + sign*rates[i])
		}
	}))
}

// take returns the values of the given rows.
func take[T any](p policy.Policy, values []T, rows []int32) []T {
	taken := make([]T, len(rows))
	demo.Check(vector.Gather(p, taken, values, rows))
	return taken
}

// text returns a string, or "" for a null.
func text(a *array.String, row int) string {
	if a.IsNull(row) {
		return ""
	}
	return a.Value(row)
}
