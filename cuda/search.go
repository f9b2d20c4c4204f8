package cuda

import (
	"fmt"
	"reflect"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

var (
	searchKeys   = orderedKernel{"SearchKeys", "search.cuh"}
	checkSamples = orderedKernel{"CheckSamples", "search.cuh"}
)

// A search is a backend.Search with its inputs on the card. Its checks are those of package sort.
type search struct {
	c               *call
	by              order
	sorted, queries operand
	upper           bool
}

func (b session) Search(args backend.Search) error {
	return b.run(func(c *call) {
		s := search{c, c.bindOrder(args.Cmp, args.Sorted, args.Queries, args.Dst), c.usePlain(args.Sorted), c.usePlain(args.Queries), args.Upper}
		dst := c.use(args.Dst)
		c.fetch(&s.sorted, &s.queries)
		switch {
		case c.err != nil:
		case args.Cmp != nil:
			s.byFunc(dst, args.Samples)
		case args.Samples > 0:
			s.inSampledTable(dst, args.Samples)
		default:
			s.inCheckedTable(dst)
		}
	})
}

// launch answers the queries [lo, hi) for numbers. unsorted and found may be 0.
func (s search) launch(dst operand, unsorted, found word, lo, hi int) {
	s.c.launchOrdered(searchKeys, s.by, max(ceilDiv(hi-lo, kernels.Threads), 1), unsorted, s.c.gateReport(), dst.ptr, word(dst.Size),
		s.sorted.ptr, s.queries.ptr, word(s.sorted.Len), flag(s.upper), flag(dst.Kind == reflect.Bool), found, word(lo), word(hi))
}

func (s search) inCheckedTable(dst operand) {
	c := s.c
	unsorted := c.zeros(8)
	c.reserve(&dst)
	c.noteDisorder(unsorted, s.by, s.sorted, 0)
	s.launch(dst, unsorted, 0, 0, dst.Len)
	if at := c.shutAt(s.sorted.Len); at >= 0 {
		c.require(check.Unsorted(c.fn, s.sorted.Name, at-1, at))
	}
	c.download(&dst)
}

func (s search) inSampledTable(dst operand, samples int) {
	c := s.c
	found := c.zeros(8)
	c.launchOrdered(checkSamples, s.by, 1, found, s.sorted.ptr, word(s.sorted.Len), word(samples-1))
	s.refuseGap(c.firstNoted(found, samples-1), samples)
	s.answerOrRefuse(dst, func(answers operand, found word) func(lo, hi int) {
		return func(lo, hi int) { s.launch(answers, 0, found, lo, hi) }
	})
}

// refuseGap refuses a table for the order of sample i and the next, unless i is negative.
func (s search) refuseGap(i, samples int) {
	switch n := s.sorted.Len; {
	case i < 0:
	case samples == n:
		s.c.require(check.Unsorted(s.c.fn, s.sorted.Name, i, i+1))
	default:
		s.c.require(check.Unsorted(s.c.fn, s.sorted.Name, (n-1)*i/(samples-1), (n-1)*(i+1)/(samples-1)))
	}
}

// answerOrRefuse runs a kernel that checks around each answer. The first query that finds disorder runs again alone, to say where.
func (s search) answerOrRefuse(dst operand, prepare func(answers operand, found word) (launch func(lo, hi int))) {
	c := s.c
	answers, found := c.scratchFor(dst.Elem, dst.Len), c.zeros(16)
	launch := prepare(answers, found)
	launch(0, dst.Len)
	if query := c.firstNoted(found, dst.Len); query >= 0 {
		launch(query, query+1)
		at := int(c.read(found+8, 8))
		c.require(check.Unsorted(c.fn, s.sorted.Name, at-1, at))
	}
	c.transfer(dst, answers)
}

// kernel starts a body that has cmp, sorted, its length n, and queries.
func (s search) kernel() *sortKernel {
	k := s.c.newSortKernel()
	k.include("search.cuh")
	k.let("cmp", k.function(s.by.cmp))
	k.let("sorted", k.records(s.sorted))
	k.let("n", k.number(s.sorted.Len))
	k.let("queries", k.records(s.queries))
	return k
}

// byFunc can only compare the table's elements with queries.
func (s search) byFunc(dst operand, samples int) {
	if s.queries.Len == 0 {
		return
	}
	if samples == 0 {
		samples = s.sorted.Len
	}
	if samples > 1 {
		k := s.kernel()
		k.let("gaps", k.number(samples-1))
		k.let("sample", "[&](i64 i) { return gaps == n - 1 ? i : (n - 1) * i / gaps; }")
		k.let("side", fmt.Sprintf("[&](i64 j, i64 i) { return sorting::signOf(cmp(sorted[sample(j)], queries[sample(i + 1) %% %s])); }", k.number(s.queries.Len)))
		s.refuseGap(k.findFirst(samples-1, "side(i + 1, i) < side(i, i)"), samples)
	}
	result := "place"
	if dst.Kind == reflect.Bool {
		result = "place < n && cmp(sorted[place], query) == 0"
	}
	s.answerOrRefuse(dst, func(answers operand, found word) func(lo, hi int) {
		k := s.kernel()
		k.let("found", k.pointer("u64", found))
		k.each(`const auto query = queries[i];
  const i64 place = sorting::bisect(0ll, n, [&](i64 j) { return cmp(sorted[j], query) < %d; });
  %s[i] = %s;
  if (const i64 at = sorting::disorderSeenBy(n, place, [&](i64 j) { return sorting::signOf(cmp(sorted[j], query)); })) {
    sorting::noteFirst(found, i, hi);
    if (hi - lo == 1) found[1] = at;
  }`, flag(s.upper), k.unsigned(answers), result)
		return func(lo, hi int) { k.launch(batchesIn(hi-lo), lo, hi) }
	})
}
