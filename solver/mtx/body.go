package mtx

import (
	"bytes"
	"fmt"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/sparse"
)

// pieceBytes is the text in one tile: about 200 µs of parsing.
const pieceBytes = 1 << 16

// A piece is a run of whole lines, and their entries.
type piece[T sparse.Number] struct {
	batch[T]
	text  []byte
	lines int
	// The first lines, from 1, with an entry below and above the diagonal, or 0.
	below, above int
	err          error // a fault on line number lines
}

// A body parses the lines after the size line, and checks them against the header.
type body[T sparse.Number] struct {
	header
	store        store[T]
	line         int // the last that was read
	count        int64
	below, above int // as in piece
	row, col     int // in an array, the position of the next value
}

// parse adds the entries in a block of whole lines.
func (b *body[T]) parse(p policy.Policy, text []byte) error {
	pieces := make([]piece[T], 0, len(text)/pieceBytes+1)
	for len(text) > 0 {
		end := lineEnd(text, min(pieceBytes, len(text)))
		pieces, text = append(pieces, piece[T]{text: text[:end]}), text[end:]
	}
	defer func() {
		for _, c := range pieces {
			c.loan.Return()
		}
	}()
	err := p.Run(policy.Job{Name: readName, N: len(pieces), TileSize: 1}, func(t policy.Tile) {
		c := &pieces[t.Index]
		lines := max(bytes.Count(c.text, []byte("\n")), bytes.Count(c.text, []byte("\r")))
		c.loan = policy.Borrow[entry[T]](p, min(lines, len(c.text)/2)+1)
		c.parse(&b.header, int64(len(c.text)))
	})
	if err != nil {
		return err
	}
	for ; len(pieces) > 0; pieces = pieces[1:] {
		if err := b.accept(&pieces[0]); err != nil {
			return err
		}
		b.store.add(pieces[0].batch)
	}
	if b.array {
		return nil
	}
	return b.store.mergeRepeats(p)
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
		return b.placeValues(c)
	}
	return nil
}

// placeValues gives an array's values their positions, and drops the zeros.
func (b *body[T]) placeValues(c *piece[T]) error {
	kept, first := c.entries[:0], b.line-c.lines
	for k, e := range c.entries {
		if b.row = max(b.row, b.symmetry.firstRow(b.col)); e.value != 0 {
			kept = append(kept, entry[T]{int32(b.row), int32(b.col), e.value})
		}
		if b.symmetry == Hermitian && b.row == b.col && scalar.Imag(e.value) != 0 {
			c.parse(&b.header, int64(k)) // again, to find the line
			return &ParseError{Line: first + c.lines, Err: notRealDiagonal(e.value)}
		}
		if b.row++; b.row == b.rows {
			b.row, b.col = 0, b.col+1
		}
	}
	c.entries = kept
	c.countStored(b.symmetry)
	return nil
}

func notRealDiagonal[T sparse.Number](v T) error {
	return fmt.Errorf("the diagonal of a hermitian matrix is real, but this entry is %v", v)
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
		case h.symmetry == Hermitian && !h.array && e.row == e.col && scalar.Imag(e.value) != 0:
			err = notRealDiagonal(e.value)
		}
	}
	c.entries, c.lines, c.err = entries, lines, err
	c.countStored(h.symmetry)
}

func parseEntry[T sparse.Number](h *header, text []byte, at int) (e entry[T], end int, err error) {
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
		var re, im float64
		if re, at, err = parseValue(text, skipBlanks(text, at), partBits[T]()); err != nil {
			return e, 0, err
		}
		if scalar.IsComplex[T]() && h.complex {
			if im, at, err = parseValue(text, skipBlanks(text, at), partBits[T]()); err != nil {
				return e, 0, fmt.Errorf("in the imaginary part, %w", err)
			}
		}
		e.value = scalar.FromParts[T](re, im)
	}
	if at = skipBlanks(text, at); at < len(text) && !endsEntry(text[at]) {
		return e, 0, fmt.Errorf("the entry is complete, but the line goes on with %s", quote(string(wordAt(text, at))))
	}
	return e, at, nil
}
