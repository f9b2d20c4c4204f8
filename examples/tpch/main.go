// Command tpch runs TPC-H's queries 1 and 3 on Apache Arrow's arrays, with nulls and
// offsets and no copy of a column, and checks them against plain loops. It makes its own tables.
//
// It is a module of its own, so that godpp does not depend on Arrow:
//
//	go -C examples/tpch run . -rows 10000000
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
)

const maxRows = 100_000_000 // about 7 GB of tables

func main() {
	rows := flag.Int("rows", 3_000_000, "the number of line items")
	nulls := flag.Float64("nulls", 0.02, "the share of nulls in each column that may have them")
	demo.Main("tpch [flags]", func(p policy.Policy, file string) (string, error) {
		if file != "" {
			return "", errors.New("tpch makes its own tables, and reads no file")
		}
		return run(p, *rows, *nulls)
	})
}

func run(p policy.Policy, rows int, nulls float64) (string, error) {
	if rows < 0 || rows > maxRows {
		return "", fmt.Errorf("-rows is %d, which is not from 0 to %d", rows, maxRows)
	}
	if !(0 <= nulls && nulls <= 1) {
		return "", fmt.Errorf("-nulls is %v, which is not from 0 to 1", nulls)
	}
	c, o, l := generate(rows, nulls)
	got1, time1 := fastest(func() []summary { return q1(p, l) })
	want1, plain1 := fastest(func() []summary { return q1Plainly(l) })
	got3, time3 := fastest(func() []unshipped { return q3(p, c, o, l) })
	want3, plain3 := fastest(func() []unshipped { return q3Plainly(c, o, l) })
	return demo.Checked(slices.EqualFunc(got1, want1, summary.equal) && slices.EqualFunc(got3, want3, unshipped.equal),
		"%s\nQ1 took %v under %v, and %v as a plain loop.\n\n%s\nQ3 took %v under %v, and %v as plain loops.\n",
		table("flag\tstatus\tquantity\tprice\tdiscounted\tcharge\tavg quantity\tavg price\tavg discount\tcount", got1), time1, p, plain1,
		table("order\trevenue\tdate\tpriority", got3), time3, p, plain3)
}

// fastest runs a query three times, and returns its result and its least time.
func fastest[R any](query func() R) (result R, least time.Duration) {
	least = math.MaxInt64
	for range 3 {
		start := time.Now()
		result = query()
		least = min(least, time.Since(start))
	}
	return result, least.Round(10 * time.Microsecond)
}

// near allows for sums that were added in another order. Nulls equal each other.
func near(a, b float64) bool {
	return math.Abs(a-b) <= 1e-9*math.Abs(b) || math.IsNaN(a) && math.IsNaN(b)
}

func (s summary) equal(t summary) bool {
	return s.returnFlag == t.returnFlag && s.lineStatus == t.lineStatus && s.count == t.count &&
		slices.EqualFunc(s.sums[:], t.sums[:], near) && slices.EqualFunc(s.means[:], t.means[:], near)
}

func (u unshipped) equal(v unshipped) bool {
	return u.order == v.order && near(u.revenue, v.revenue) && u.date == v.date && u.priority == v.priority
}

func (s summary) String() string {
	return fmt.Sprintf("%s\t%s\t%.0f\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t%.4f\t%d", cmp.Or(s.returnFlag, "null"), cmp.Or(s.lineStatus, "null"),
		s.sums[0], s.sums[1], s.sums[2], s.sums[3], s.means[0], s.means[1], s.means[2], s.count)
}

func (u unshipped) String() string {
	return fmt.Sprintf("%d\t%.2f\t%s\t%d", u.order, u.revenue, u.date.FormattedString(), u.priority)
}

func table[Row fmt.Stringer](heading string, rows []Row) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	demo.Must(fmt.Fprintln(w, heading+"\t"))
	for _, row := range rows {
		demo.Must(fmt.Fprintln(w, strings.ReplaceAll(row.String(), "NaN", "null")+"\t"))
	}
	demo.Check(w.Flush())
	return out.String()
}
