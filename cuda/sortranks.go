package cuda

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/kernel/fields"
)

// This file sorts rows of any type with the radix sort of sort.go, by numbers that a kernel works out for each.

// A rank is an unsigned number that rows are sorted by.
type rank struct {
	bits int
	// of returns the C++ for the rank of the row whose index is named row.
	of func(k *sortKernel) string
}

// numberRank is the rank of a number of type t, whose C++ value returns.
func numberRank(t reflect.Type, descending bool, value func(k *sortKernel) string) rank {
	return rank{8 * int(t.Size()), func(k *sortKernel) string { return fmt.Sprintf("sorting::rankOf<%t>(%s)", descending, value(k)) }}
}

// fieldRank is the rank of a field of the keys, which are on the card.
func fieldRank(keys operand, key registry.Key) rank {
	f := fields.Find(keys.Type, key)
	return numberRank(f.Type, key.Descending, func(k *sortKernel) string { return k.field(keys, f, "row") })
}

func (k *sortKernel) field(keys operand, f fields.Field, index string) string {
	return fmt.Sprintf("sorting::fieldAt<%s>(%s + %s, %d)", realType(f.Type), k.records(keys), index, f.Path[0])
}

// joinRanks puts neighbours together, as far as 64 bits hold them.
func joinRanks(ranks []rank) (joined []rank) {
	for _, low := range ranks {
		last := len(joined) - 1
		if last < 0 || joined[last].bits+low.bits > 64 {
			joined = append(joined, low)
			continue
		}
		high := joined[last]
		joined[last] = rank{high.bits + low.bits, func(k *sortKernel) string { return fmt.Sprintf("(%s << %d | %s)", high.of(k), low.bits, low.of(k)) }}
	}
	return joined
}

func (b session) Sort(rows backend.Pairs, descending bool) error {
	return b.run(func(c *call) {
		keys, vals := c.useRows(rows)
		c.sortRows(keys, vals, descending)
	})
}

// sortRows sorts numbers of any size, with values of any size. Keys of 32 or 64 bits need no compiler.
func (c *call) sortRows(keys, vals operand, descending bool) {
	switch {
	case keys.IsNumber() && sweepsMove(vals):
		c.sort(keys, vals, descending)
	case !c.uploadRows(&keys, &vals):
	case keys.IsNumber():
		sorted, order := c.scratchFor(keys.Elem, keys.Len), c.scratchFor(rowElem(keys.Len), keys.Len)
		c.copy(sorted.ptr, keys.ptr, keys.bytes())
		c.sequence(order, 0, 1)
		c.withScratch(func() { c.sort(sorted, order, descending) })
		c.commitCopies(keys, vals, sorted, c.gathered(vals, order))
	default:
		c.sortByRanks(keys, vals, fieldRank(keys, registry.Key{Descending: descending}))
	}
}

// uploadRows reports whether there is anything to sort.
func (c *call) uploadRows(keys, vals *operand) bool {
	c.input(keys, vals)
	c.inPieces(keys.Len, nil)
	return c.err == nil && keys.Len > 0
}

func (b session) SortBy(xs backend.Array, key backend.Func, keyType backend.Elem, descending bool) error {
	return b.run(func(c *call) {
		f, rows := c.bind([]backend.Func{key}, xs)[0], c.usePlain(xs)
		if c.require(keyType.NeedPlain(c.fn, "the list of keys")) && c.uploadRows(&rows, &operand{}) {
			c.sortByRanks(rows, operand{}, numberRank(keyType.Type, descending, func(k *sortKernel) string {
				return k.function(f) + "(" + k.records(rows) + "[row])"
			}))
		}
	})
}

// sortByFields sorts in the order of a comparator's keys, unless it reports that a NaN has no place in that.
func (c *call) sortByFields(keys, vals operand, by []registry.Key) (done bool) {
	var ranks []rank
	var isNaN []string
	k := c.newSortKernel()
	for _, key := range by {
		ranks = append(ranks, fieldRank(keys, key))
		if f := fields.Find(keys.Type, key); key.NoNaN && reflect.Zero(f.Type).CanFloat() {
			isNaN = append(isNaN, "isnan("+k.field(keys, f, "i")+")")
		}
	}
	if isNaN != nil && k.findFirst(keys.Len, strings.Join(isNaN, " | ")) >= 0 {
		return false
	}
	c.sortByRanks(keys, vals, ranks...)
	return true
}

// sortByRanks sorts rows that are on the card by several ranks, the leading one first. It
// sorts by each from the last, and what it moves is the row if that is small, or else its index.
func (c *call) sortByRanks(keys, vals operand, ranks ...rank) {
	ranks = joinRanks(ranks)
	n := keys.Len
	if len(ranks) == 1 && keys.Size+vals.Size <= 8 {
		c.sortSmallRows(keys, vals, ranks[0])
		return
	}
	order := c.scratchFor(rowElem(n), n)
	for i, r := range slices.Backward(ranks) {
		k := c.newSortKernel()
		if k.let("order", k.unsigned(order)); i == len(ranks)-1 {
			k.sortByRank(r, order, "i", "order[i] = i;")
		} else {
			k.sortByRank(r, order, "order[i]", "")
		}
	}
	c.reorder(keys, vals, order)
}

// sortByRank sorts moved, whose element i stands for the given row. A statement may set that element first.
func (k *sortKernel) sortByRank(r rank, moved operand, row, statement string) {
	c := k.c
	c.withScratch(func() {
		ranks := c.scratchFor(wordElem(r.bits), moved.Len)
		k.each("const i64 row = %s; const u64 rank = %s; %s %s[i] = rank;", row, r.of(k), statement, k.unsigned(ranks)).over(moved.Len)
		c.sort(ranks, moved, false)
	})
}

// wordElem returns the smaller word that has so many bits.
func wordElem(bits int) backend.Elem {
	if bits <= 32 {
		return backend.ElemOf[uint32]()
	}
	return backend.ElemOf[uint64]()
}

// sortSmallRows packs each row into a word, which the radix sort moves.
func (c *call) sortSmallRows(keys, vals operand, r rank) {
	packed, pack, unpack := c.scratchFor(wordElem(8*(keys.Size+vals.Size)), keys.Len), c.newSortKernel(), c.newSortKernel()
	var packing, unpacking string
	for i, column := range []operand{keys, vals} {
		if offset := i * keys.Size; column.Size > 0 {
			packing += fmt.Sprintf("sorting::setAt<%d>(word, %s[i]); ", offset, pack.records(column))
			unpacking += fmt.Sprintf("%s[i] = sorting::getAt<%s, %d>(word); ", unpack.records(column), recordType(column), offset)
		}
	}
	pack.sortByRank(r, packed, "i", fmt.Sprintf("%s word = 0; %s%s[i] = word;", packed.wordType(), packing, pack.unsigned(packed)))
	unpack.each("const auto word = %s[i]; %s", unpack.unsigned(packed), unpacking)
	c.commit(keys, vals, func() { unpack.over(keys.Len) })
}
