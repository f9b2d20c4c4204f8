package main

import (
	"cmp"
	"math"
	"slices"
)

// The same queries as plain loops. They read the arrays through Arrow's own methods, and so check the views too.

// A total is the sum and the count of the values that were not null.
type total struct{ value, count float64 }

func (t *total) add(x float64, valid bool) {
	if valid {
		t.value += x
		t.count++
	}
}

func (t *total) sum() float64 {
	if t.count == 0 {
		return math.NaN()
	}
	return t.value
}

func (t *total) mean() float64 { return t.sum() / t.count }

func q1Plainly(l *items) []summary {
	type group struct {
		flag, status                                  string
		quantity, price, discounted, charge, discount total
		count                                         int
	}
	var groups []*group // so few that a search beats a map
	for i := range l.shipDate.Len() {
		if l.shipDate.IsNull(i) || l.shipDate.Value(i) > q1Date {
			continue
		}
		flag, status := text(l.returnFlag, i), text(l.lineStatus, i)
		at := slices.IndexFunc(groups, func(g *group) bool { return g.flag == flag && g.status == status })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{flag: flag, status: status})
		}
		g, discounted := groups[at], l.price.Value(i)*(1-l.discount.Value(i))
		hasPrice, hasDiscount := l.price.IsValid(i), l.discount.IsValid(i)
		g.quantity.add(l.quantity.Value(i), l.quantity.IsValid(i))
		g.price.add(l.price.Value(i), hasPrice)
		g.discount.add(l.discount.Value(i), hasDiscount)
		g.discounted.add(discounted, hasPrice && hasDiscount)
		g.charge.add(discounted*(1+l.tax.Value(i)), hasPrice && hasDiscount && l.tax.IsValid(i))
		g.count++
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(cmp.Compare(a.flag, b.flag), cmp.Compare(a.status, b.status)) })
	var rows []summary
	for _, g := range groups {
		rows = append(rows, summary{
			g.flag, g.status,
			[4]float64{g.quantity.sum(), g.price.sum(), g.discounted.sum(), g.charge.sum()},
			[3]float64{g.quantity.mean(), g.price.mean(), g.discount.mean()}, g.count,
		})
	}
	return rows
}

func q3Plainly(c *customers, o *orders, l *items) []unshipped {
	inSegment, orderRows, revenues := map[int64]bool{}, map[int64]int{}, map[int]total{}
	for i := range c.key.Len() {
		if text(c.segment, i) == q3Segment {
			inSegment[c.key.Value(i)] = true
		}
	}
	for i := range o.key.Len() {
		if o.date.IsValid(i) && o.date.Value(i) < q3Date && o.customer.IsValid(i) && inSegment[o.customer.Value(i)] {
			orderRows[o.key.Value(i)] = i
		}
	}
	for i := range l.order.Len() {
		if l.shipDate.IsNull(i) || l.shipDate.Value(i) <= q3Date || l.order.IsNull(i) {
			continue
		}
		if row, wanted := orderRows[l.order.Value(i)]; wanted {
			revenue := revenues[row]
			revenue.add(l.price.Value(i)*(1-l.discount.Value(i)), l.price.IsValid(i) && l.discount.IsValid(i))
			revenues[row] = revenue
		}
	}
	var rows []unshipped
	for row, revenue := range revenues {
		rows = append(rows, unshipped{o.key.Value(row), revenue.sum(), o.date.Value(row), o.priority.Value(row)})
	}
	slices.SortFunc(rows, func(a, b unshipped) int {
		return cmp.Or(cmp.Compare(b.revenue, a.revenue), cmp.Compare(a.date, b.date), cmp.Compare(a.order, b.order))
	})
	return rows[:min(q3Limit, len(rows))]
}
