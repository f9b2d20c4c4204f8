package cuda

import (
	"fmt"
	"reflect"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// A search is a backend.Search with its inputs on the card. Its checks are those of package sort.
type search struct {
	c               *call
	by              comparison
	sorted, queries operand
}

func (b session) Search(args backend.Search) error {
	return b.run(func(c *call) {
		s := search{c, c.bindComparison(args.Cmp, args.Sorted, args.Queries, args.Dst), c.usePlain(args.Sorted), c.usePlain(args.Queries)}
		dst := c.use(args.Dst)
		if c.fetch(&s.sorted, &s.queries); c.err != nil {
			return
		}
		if s.checkTable(args.Samples); s.queries.Len == 0 {
			return
		}
		var disorder string
		switch {
		case args.Cmp != nil:
			disorder = "sorting::disorderSeenBy(n, place, [&](i64 j) { return sorting::signOf(cmp(sorted[j], query)); })"
		case args.Samples > 0:
			disorder = "sorting::disorderNear(sorted, n, place, cmp)"
		default:
			c.reserve(&dst)
			k, answer := s.answer(dst, args.Upper)
			k.each("%s", answer).over(dst.Len)
			c.download(&dst)
			return
		}
		answers := c.scratchFor(dst.Elem, dst.Len)
		s.answerOrRefuse(answers, args.Upper, disorder)
		c.transfer(dst, answers)
	})
}

// kernel starts a body that has cmp, sorted, its length n, and queries.
func (s search) kernel() *sortKernel {
	k := s.c.newSortKernel()
	k.compare(s.by)
	k.let("sorted", k.records(s.sorted))
	k.let("n", k.number(s.sorted.Len))
	k.let("queries", k.records(s.queries))
	return k
}

// checkTable refuses a table whose neighbours, or so many evenly spaced samples, are out of order.
func (s search) checkTable(samples int) {
	n, isFunc := s.sorted.Len, s.by.compiled != nil
	if samples == 0 {
		samples = n
	}
	if samples < 2 || isFunc && s.queries.Len == 0 {
		return
	}
	k := s.kernel()
	k.let("gaps", k.number(samples-1))
	k.let("sample", "[&](i64 i) { return gaps == n - 1 ? i : (n - 1) * i / gaps; }")
	descends := "cmp(sorted[sample(i + 1)], sorted[sample(i)]) < 0"
	if isFunc {
		k.let("side", fmt.Sprintf("[&](i64 j, i64 i) { return sorting::signOf(cmp(sorted[sample(j)], queries[sample(i + 1) %% %s])); }", k.number(s.queries.Len)))
		descends = "side(i + 1, i) < side(i, i)"
	}
	if i := k.findFirst(samples-1, descends); i >= 0 && samples == n {
		s.c.require(check.Unsorted(s.c.fn, s.sorted.Name, i, i+1))
	} else if i >= 0 {
		s.c.require(check.Unsorted(s.c.fn, s.sorted.Name, (n-1)*i/(samples-1), (n-1)*(i+1)/(samples-1)))
	}
}

// answer returns a kernel, and the statements for it that set dst[i], after finding query's place.
func (s search) answer(dst operand, upper bool) (k *sortKernel, statements string) {
	k, result := s.kernel(), "place"
	if dst.Kind == reflect.Bool {
		result = "place < n && cmp(sorted[place], query) == 0"
	}
	place := fmt.Sprintf("sorting::bisect(0ll, n, [&](i64 j) { return cmp(sorted[j], query) < %d; })", flag(upper))
	if s.by.numbers != nil {
		place = fmt.Sprintf("sorting::placeOf<%t>((const %s*)sorted, n, as<%[2]s>(query))", upper, realType(s.by.numbers))
	}
	return k, fmt.Sprintf("const auto query = queries[i]; const i64 place = %s; %s[i] = %s;", place, k.unsigned(dst), result)
}

// answerOrRefuse also checks around each place. The first query that finds disorder runs again alone, to say where.
func (s search) answerOrRefuse(dst operand, upper bool, disorder string) {
	c := s.c
	found := c.zeros(16)
	k, answer := s.answer(dst, upper)
	k.let("found", k.pointer("u64", found))
	k.each("%s\n  if (const i64 at = %s) {\n    sorting::noteFirst(found, i, hi);\n    if (hi - lo == 1) found[1] = at;\n  }", answer, disorder).over(dst.Len)
	if query := c.firstNoted(found, dst.Len); query >= 0 {
		k.launch(1, query, query+1)
		at := int(c.read(found+8, 8))
		c.require(check.Unsorted(c.fn, s.sorted.Name, at-1, at))
	}
}
