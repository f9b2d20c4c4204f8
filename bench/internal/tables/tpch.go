package tables

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// TPC-H's queries 1, 3 and 6, on tables with the proportions and selectivities of its own. Dates are days from 1992.
const (
	lastOrderDay, today = 2405, 1263
	q1Day, q3Day        = 2436, 1169
	q6From, q6To        = 731, 1096
)

type warehouse struct {
	customerKey []int64
	segment     []string

	orderKey, orderCustomer []int64
	orderDay                []int32

	itemOrder                      []int64
	shipDay                        []int32
	returnFlag, lineStatus         []byte
	quantity, price, discount, tax []float64
}

func newWarehouse(s *rand.Rand, items int) *warehouse {
	w := new(warehouse)
	for i := range items / 40 {
		w.customerKey = append(w.customerKey, int64(i+1))
		w.segment = append(w.segment, pick(s, "AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"))
	}
	for order := 0; len(w.itemOrder) < items; order++ {
		key, day := int64(order/8*32+order%8+1), s.Int32N(lastOrderDay+1)
		w.orderKey, w.orderDay = append(w.orderKey, key), append(w.orderDay, day)
		w.orderCustomer = append(w.orderCustomer, pick(s, w.customerKey...))
		for range min(1+s.IntN(7), items-len(w.itemOrder)) {
			w.addItem(s, key, day+1+s.Int32N(121))
		}
	}
	return w
}

func (w *warehouse) addItem(s *rand.Rand, order int64, shipped int32) {
	flag, status, quantity := byte('N'), byte('O'), float64(1+s.IntN(50))
	if shipped+1+s.Int32N(30) <= today {
		flag = pick[byte](s, 'R', 'A')
	}
	if shipped <= today {
		status = 'F'
	}
	w.itemOrder, w.shipDay = append(w.itemOrder, order), append(w.shipDay, shipped)
	w.returnFlag, w.lineStatus = append(w.returnFlag, flag), append(w.lineStatus, status)
	w.quantity, w.price = append(w.quantity, quantity), append(w.price, quantity*(900+1200*s.Float64()))
	w.discount, w.tax = append(w.discount, float64(s.IntN(11))/100), append(w.tax, float64(s.IntN(9))/100)
}

// A q1Row is a group of the pricing summary. Its three averages are sums over its count.
type q1Row struct {
	key                                                [2]byte
	quantity, price, discounted, charge, discount, all float64
}

func sortQ1(rows []q1Row) []q1Row {
	slices.SortFunc(rows, func(a, b q1Row) int { return slices.Compare(a.key[:], b.key[:]) })
	return slices.DeleteFunc(rows, func(r q1Row) bool { return r.all == 0 })
}

// q1Block is how many items are summed at a time, so that their prices and amounts stay in cache from one sum to the next.
const q1Block = 100_000

func (w *warehouse) q1(p policy.Policy) ([]q1Row, error) {
	ids := make([]uint8, len(w.shipDay))
	firstRows, err := reduce.GroupIDs(p, ids, reduce.Key(w.returnFlag), reduce.Key(w.lineStatus))
	if err != nil {
		return nil, err
	}
	job := policy.Job{Name: "Q1", N: len(ids), TileSize: q1Block}
	blocks, errs := make([][]q1Row, job.Tiles()), make([]error, job.Tiles())
	err = p.Run(job, func(t policy.Tile) {
		blocks[t.Index], errs[t.Index] = w.q1Sums(p.Sequential(), ids[t.Lo:t.Hi], t.Lo, len(firstRows))
	})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	return sortQ1(tabulate(len(firstRows), func(g int) q1Row {
		r := q1Row{key: [2]byte{w.returnFlag[firstRows[g]], w.lineStatus[firstRows[g]]}}
		for _, block := range blocks {
			b := block[g]
			r = q1Row{r.key, r.quantity + b.quantity, r.price + b.price, r.discounted + b.discounted, r.charge + b.charge, r.discount + b.discount, r.all + b.all}
		}
		return r
	})), nil
}

// q1Sums returns each group's sums over the items from lo on, whose groups are ids.
func (w *warehouse) q1Sums(p policy.Policy, ids []uint8, lo, groups int) ([]q1Row, error) {
	n, hi := len(ids), lo+len(ids)
	shipped, amount := column.NewBitmap(n), policy.Borrow[float64](p, n)
	defer amount.Return()
	sums, counts := tabulate(5, func(int) []float64 { return make([]float64, groups) }), make([]int, groups)
	sum := func(dst, src []float64) error { return reduce.SumByIndexMasked(p, dst, src, ids, shipped) }
	scaled := func(amounts, rates []float64, sign float64) []float64 {
		scale(amount.Data, amounts, rates, sign)
		return amount.Data
	}
	err := errors.Join(
		bitmap.Where(p, shipped, w.shipDay[lo:hi], op.LessOrEqual[int32](q1Day)),
		sum(sums[0], w.quantity[lo:hi]),
		sum(sums[1], w.price[lo:hi]),
		sum(sums[4], w.discount[lo:hi]),
		sum(sums[2], scaled(w.price[lo:hi], w.discount[lo:hi], -1)),
		sum(sums[3], scaled(amount.Data, w.tax[lo:hi], +1)),
		reduce.CountByIndexMasked(p, counts, ids, shipped),
	)
	return tabulate(groups, func(g int) q1Row {
		return q1Row{quantity: sums[0][g], price: sums[1][g], discounted: sums[2][g], charge: sums[3][g], discount: sums[4][g], all: float64(counts[g])}
	}), err
}

// scale sets dst to the amounts with their rates added or taken off.
func scale(dst, amounts, rates []float64, sign float64) {
	amounts, rates = amounts[:len(dst)], rates[:len(dst)]
	for i := range dst {
		dst[i] = amounts[i] * (1 + sign*rates[i])
	}
}

func (w *warehouse) q1Plainly() []q1Row {
	var rows []q1Row
	for i, day := range w.shipDay {
		if day > q1Day {
			continue
		}
		key := [2]byte{w.returnFlag[i], w.lineStatus[i]}
		g := slices.IndexFunc(rows, func(r q1Row) bool { return r.key == key })
		if g < 0 {
			g, rows = len(rows), append(rows, q1Row{key: key})
		}
		r, discounted := &rows[g], w.price[i]*(1-w.discount[i])
		*r = q1Row{key, r.quantity + w.quantity[i], r.price + w.price[i], r.discounted + discounted, r.charge + discounted*(1+w.tax[i]), r.discount + w.discount[i], r.all + 1}
	}
	return sortQ1(rows)
}

// q3 returns the keys of the ten unshipped orders with the most revenue. An order's day goes with its key, so that alone is the group.
func (w *warehouse) q3(p policy.Policy) ([]int64, error) {
	builders, early, late := column.NewBitmap(len(w.segment)), column.NewBitmap(len(w.orderDay)), column.NewBitmap(len(w.shipDay))
	if err := errors.Join(
		bitmap.If(p, builders, w.segment, func(s string) bool { return s == "BUILDING" }),
		bitmap.Where(p, early, w.orderDay, op.Less[int32](q3Day)),
		bitmap.Where(p, late, w.shipDay, op.Greater[int32](q3Day)),
	); err != nil {
		return nil, err
	}
	orders, err := hashmap.SemiJoinMasked[int32](p, nil, w.orderCustomer, w.customerKey, early, builders)
	if err != nil {
		return nil, err
	}
	keys, revenue := make([]int64, len(orders)), make([]float64, len(orders))
	if err := vector.Gather(p, keys, w.orderKey, orders); err != nil {
		return nil, err
	}
	items, groups, err := hashmap.JoinMasked[int32](p, nil, nil, w.itemOrder, keys, late, column.Ones(len(keys)))
	if err != nil {
		return nil, err
	}
	amounts, best, top := make([]float64, len(items)), make([]int32, min(10, len(keys))), make([]int64, min(10, len(keys)))
	return top, errors.Join(
		vector.Transform(p, amounts, items, func(i int32) float64 { return w.price[i] * (1 - w.discount[i]) }),
		reduce.SumByIndex(p, revenue, amounts, groups),
		sort.TopKIndices(p, best, revenue),
		vector.Gather(p, top, keys, best),
	)
}

func (w *warehouse) q3Plainly() []int64 {
	builders, revenue := map[int64]bool{}, map[int64]float64{}
	for i, key := range w.customerKey {
		if w.segment[i] == "BUILDING" {
			builders[key] = true
		}
	}
	var keys []int64
	for i, key := range w.orderKey {
		if w.orderDay[i] < q3Day && builders[w.orderCustomer[i]] {
			revenue[key] = 0
		}
	}
	for i, key := range w.itemOrder {
		if w.shipDay[i] <= q3Day {
			continue
		}
		if sum, wanted := revenue[key]; wanted {
			if revenue[key] = sum + w.price[i]*(1-w.discount[i]); sum == 0 {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, func(a, b int64) int { return cmp.Compare(revenue[b], revenue[a]) })
	return keys[:min(10, len(keys))]
}

func (w *warehouse) q6(p policy.Policy) (float64, error) {
	wanted, also := column.NewBitmap(len(w.shipDay)), column.NewBitmap(len(w.shipDay))
	if err := errors.Join(
		bitmap.Where(p, wanted, w.shipDay, op.InRange[int32](q6From, q6To)),
		bitmap.Where(p, also, w.discount, op.InRange(0.045, 0.075)),
		bitmap.And(p, wanted, wanted, also),
		bitmap.Where(p, also, w.quantity, op.Less(24.0)),
		bitmap.And(p, wanted, wanted, also),
	); err != nil {
		return 0, err
	}
	items, err := compact.IndicesMasked[int32](p, nil, wanted)
	if err != nil {
		return 0, err
	}
	return reduce.Transform(p, items, func(i int32) float64 { return w.price[i] * w.discount[i] }, op.Sum[float64]())
}

func (w *warehouse) q6Plainly() (revenue float64) {
	for i, day := range w.shipDay {
		if q6From <= day && day < q6To && 0.045 <= w.discount[i] && w.discount[i] < 0.075 && w.quantity[i] < 24 {
			revenue += w.price[i] * w.discount[i]
		}
	}
	return revenue
}

// Q1 is the pricing summary of n items.
func Q1(s *rand.Rand, n int) Query {
	w := newWarehouse(s, n)
	var groups []q1Row
	return Query{
		SQL: fmt.Sprintf("SELECT flag, status, sum(quantity), sum(price), sum(price*(1-discount)), sum(price*(1-discount)*(1+tax)), sum(discount), count(*) "+
			"FROM item WHERE shipped <= %d GROUP BY flag, status ORDER BY flag, status", q1Day),
		Columns: []Column{
			numbers("item.flag", w.returnFlag), numbers("item.status", w.lineStatus), numbers("item.shipped", w.shipDay), numbers("item.quantity", w.quantity),
			numbers("item.price", w.price), numbers("item.discount", w.discount), numbers("item.tax", w.tax),
		},
		Run:   func(p policy.Policy) (err error) { groups, err = w.q1(p); return err },
		Plain: func() { w.q1Plainly() },
		Answer: func() (all []float64) {
			for _, g := range groups {
				all = append(all, float64(g.key[0]), float64(g.key[1]), g.quantity, g.price, g.discounted, g.charge, g.discount, g.all)
			}
			return all
		},
	}
}

// Q3 is the shipping priority of n items.
func Q3(s *rand.Rand, n int) Query {
	w := newWarehouse(s, n)
	var top []int64
	return Query{
		SQL: fmt.Sprintf("SELECT item.sale FROM customer, sale, item WHERE segment = 'BUILDING' AND customer.id = buyer AND sale.id = item.sale "+
			"AND placed < %d AND shipped > %[1]d GROUP BY item.sale ORDER BY sum(price*(1-discount)) DESC LIMIT 10", q3Day),
		Columns: []Column{
			numbers("customer.id", w.customerKey), text("customer.segment", pack(w.segment)),
			numbers("sale.id", w.orderKey), numbers("sale.buyer", w.orderCustomer), numbers("sale.placed", w.orderDay),
			numbers("item.sale", w.itemOrder), numbers("item.shipped", w.shipDay), numbers("item.price", w.price), numbers("item.discount", w.discount),
		},
		Run:    func(p policy.Policy) (err error) { top, err = w.q3(p); return err },
		Plain:  func() { w.q3Plainly() },
		Answer: func() []float64 { return asFloats(top) },
	}
}

// Q6 is the forecast of revenue from n items.
func Q6(s *rand.Rand, n int) Query {
	w := newWarehouse(s, n)
	var revenue float64
	return Query{
		SQL: fmt.Sprintf("SELECT sum(price*discount) FROM item WHERE shipped >= %d AND shipped < %d AND discount >= 0.045 AND discount < 0.075 AND quantity < 24", q6From, q6To),
		Columns: []Column{
			numbers("item.shipped", w.shipDay), numbers("item.quantity", w.quantity), numbers("item.price", w.price), numbers("item.discount", w.discount),
		},
		Run:    func(p policy.Policy) (err error) { revenue, err = w.q6(p); return err },
		Plain:  func() { w.q6Plainly() },
		Answer: func() []float64 { return []float64{revenue} },
	}
}
