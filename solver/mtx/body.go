package mtx

import (
	"bytes"
	"fmt"
	"io"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// pieceBytes is the text in one tile: about 200 µs of parsing.
const pieceBytes = 1 << 16

type entry[T sparse.Float] struct {
	row, col int32
	value    T
}

// A piece is the entries from a run of whole lines.
type piece[T sparse.Float] struct {
	text    []byte // valid only while its block is
	loan    policy.Loan[entry[T]]
	entries []entry[T]
	lines   int
	stored  int // entries, with their mirror images
	// The first lines, from 1, with an entry below and above the diagonal, or 0.
	below, above int
	err          error // a fault on line number lines
}

// A body collects the entries of a file.
type body[T sparse.Float] struct {
	header
	pieces       []piece[T]
	line         int // the last that was read
	count        int64
	below, above int // as in piece
	row, col     int // in an array, the position of the next value
}

func (b *body[T]) release() {
	for _, c := range b.pieces {
		c.loan.Return()
	}
}

// parse adds the entries in a block of whole lines.
func (b *body[T]) parse(p policy.Policy, text []byte) error {
	first := len(b.pieces)
	for len(text) > 0 {
		end := lineEnd(text, min(pieceBytes, len(text)))
		b.pieces, text = append(b.pieces, piece[T]{text: text[:end]}), text[end:]
	}
	pieces := b.pieces[first:]
	err := p.Run(policy.Job{Name: "mtx.Read", N: len(pieces), TileSize: 1}, func(t policy.Tile) {
		c := &pieces[t.Index]
		c.loan = policy.Borrow[entry[T]](p, max(bytes.Count(c.text, []byte("\n")), bytes.Count(c.text, []byte("\r")))+1)
		c.parse(&b.header, int64(len(c.text)))
	})
	for k := 0; k < len(pieces) && err == nil; k++ {
		err = b.accept(&pieces[k])
	}
	return err
}

// accept makes the checks that depend on the pieces before c.
func (b *body[T]) accept(c *piece[T]) error {
	if room := b.entries - b.count; int64(len(c.entries)) > room {
		c.parse(&b.header, room) // again, to find the line
	}
	if c.err != nil {
		return &ParseError{Line: b.line + c.lines, Err: c.err}
	}
	if b.below == 0 && c.below != 0 {
		b.below = b.line + c.below
	}
	if b.above == 0 && c.above != 0 {
		b.above = b.line + c.above
	}
	if b.symmetry != General && b.below != 0 && b.above != 0 {
		return faultAt(max(b.below, b.above), "a %v file stores one triangle, but this entry and the one on line %d are on opposite sides of the diagonal; if it stores both, its banner should say general",
			b.symmetry, min(b.below, b.above))
	}
	b.line += c.lines
	b.count += int64(len(c.entries))
	if b.array {
		b.placeValues(c)
	}
	if len(c.entries) < len(c.loan.Data)/2 { // blank lines, comments and an array's zeros must not hold memory
		c.entries = append([]entry[T](nil), c.entries...)
		c.loan.Return()
		c.loan = policy.Loan[entry[T]]{}
	}
	return nil
}

// placeValues gives an array's values their positions, and drops the zeros.
func (b *body[T]) placeValues(c *piece[T]) {
	kept := c.entries[:0]
	for _, e := range c.entries {
		if b.row = max(b.row, b.symmetry.firstRow(b.col)); e.value != 0 {
			kept = append(kept, entry[T]{int32(b.row), int32(b.col), e.value})
		}
		if b.row++; b.row == b.rows {
			b.row, b.col = 0, b.col+1
		}
	}
	c.entries = kept
	c.countStored(b.symmetry)
}

func (c *piece[T]) countStored(symmetry Symmetry) {
	c.stored = len(c.entries)
	if symmetry != General {
		for _, e := range c.entries {
			if e.row != e.col {
				c.stored++
			}
		}
	}
}

// parse reads the piece's text up to its first fault. More entries than room is one.
func (c *piece[T]) parse(h *header, room int64) {
	text, entries, lines := c.text, c.loan.Data[:0], 0
	var err error
	for at := 0; at < len(text) && err == nil; at = lineEnd(text, at) {
		lines++
		if at = skipBlanks(text, at); at == len(text) || endsEntry(text[at]) {
			continue
		}
		if int64(len(entries)) == room {
			err = fmt.Errorf("the file has more than the %d entries that its size line declares", h.entries)
			break
		}
		var e entry[T]
		if e, at, err = parseEntry[T](h, text, at); err != nil {
			break
		}
		entries = append(entries, e)
		switch {
		case c.below == 0 && e.row > e.col:
			c.below = lines
		case c.above == 0 && e.row < e.col:
			c.above = lines
		case h.symmetry == SkewSymmetric && !h.array && e.row == e.col && e.value != 0:
			err = fmt.Errorf("the diagonal of a skew-symmetric matrix is zero, but this entry is %v", e.value)
		}
	}
	c.entries, c.lines, c.err = entries, lines, err
	c.countStored(h.symmetry)
}

func parseEntry[T sparse.Float](h *header, text []byte, at int) (e entry[T], end int, err error) {
	if !h.array {
		if e.row, at, err = parseIndex(text, at, "row", h.rows); err != nil {
			return e, 0, err
		}
		if !h.vector {
			if e.col, at, err = parseIndex(text, skipBlanks(text, at), "column", h.cols); err != nil {
				return e, 0, err
			}
		}
	}
	if e.value = 1; !h.pattern {
		if e.value, at, err = parseValue[T](text, skipBlanks(text, at)); err != nil {
			return e, 0, err
		}
	}
	if at = skipBlanks(text, at); at < len(text) && !endsEntry(text[at]) {
		return e, 0, fmt.Errorf("the entry is complete, but the line goes on with %s", quote(string(wordAt(text, at))))
	}
	return e, at, nil
}

// matrix assembles the entries once the file has ended.
func (b *body[T]) matrix(p policy.Policy) (*sparse.CSR[T], error) {
	if b.count < b.entries {
		return nil, faultAt(b.line, "the file ends after %d of the %d entries that its size line declares: %w", b.count, b.entries, io.ErrUnexpectedEOF)
	}
	offsets := make([]int, len(b.pieces)+1)
	for k, c := range b.pieces {
		offsets[k+1] = offsets[k] + c.stored
	}
	total := offsets[len(b.pieces)]
	if err := check.Allocatable[int]("mtx.Read", "the matrix", total); err != nil {
		return nil, err
	}
	rows, cols, values := policy.Borrow[int](p, total), policy.Borrow[int](p, total), policy.Borrow[T](p, total)
	defer rows.Return()
	defer cols.Return()
	defer values.Return()
	mirror := T(1)
	if b.symmetry == SkewSymmetric {
		mirror = -1
	}
	i, j, v := rows.Data, cols.Data, values.Data
	err := p.Run(policy.Job{Name: "mtx.Read", N: len(b.pieces), TileSize: 1, MinPerWorker: 8}, func(t policy.Tile) {
		k := offsets[t.Index]
		for _, e := range b.pieces[t.Index].entries {
			i[k], j[k], v[k] = int(e.row), int(e.col), e.value
			if k++; b.symmetry != General && e.row != e.col {
				i[k], j[k], v[k] = int(e.col), int(e.row), mirror*e.value
				k++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return sparse.FromTriplets(p, b.rows, b.cols, i, j, v)
}
