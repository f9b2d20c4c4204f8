package mtx

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// blockBytes is how much text is parsed at a time, and the limit on a line that is not a comment.
const blockBytes = 1 << 21

const byteOrderMark = "\uFEFF"

// A source hands out a file's text in blocks of whole lines.
type source struct {
	r         io.Reader
	buffer    []byte
	used, end int   // buffer[used:end] is the start of the next block
	err       error // what r last returned
}

// newSource undoes gzip and UTF-16, which it knows by their first bytes.
func newSource(r io.Reader, buffer []byte) (*source, error) {
	in := bufio.NewReader(r)
	magic, err := in.Peek(2)
	if string(magic) == "\x1f\x8b" {
		unzipped, zipErr := gzip.NewReader(in)
		if zipErr != nil {
			return nil, fmt.Errorf("the gzip header is damaged: %w", zipErr)
		}
		in = bufio.NewReader(unzipped)
		magic, err = in.Peek(2)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s := &source{r: in, buffer: buffer}
	switch string(magic) {
	case "\xff\xfe", "%\x00":
		s.r = &utf16Reader{in: in, order: binary.LittleEndian}
	case "\xfe\xff", "\x00%":
		s.r = &utf16Reader{in: in, order: binary.BigEndian}
	}
	return s, nil
}

// next returns the next block, which is valid until the following call, or io.EOF.
func (s *source) next() ([]byte, error) {
	s.end = copy(s.buffer, s.buffer[s.used:s.end])
	s.used = 0
	for {
		s.fill()
		text := s.buffer[:s.end]
		if errors.Is(s.err, io.EOF) && len(text) > 0 {
			s.used = len(text)
			return text, nil
		}
		// A carriage return at the very end may be half of a line ending.
		if s.used = bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1; s.used > 0 {
			return text[:s.used], nil
		}
		if s.err != nil {
			return nil, s.err
		}
		if rest := text[skipBlanks(text, 0):]; len(rest) == 0 || rest[0] != '%' {
			return nil, fmt.Errorf("the line is longer than %d bytes", len(s.buffer))
		}
		s.buffer[0], s.buffer[1], s.end = '%', text[len(text)-1], 2 // a comment's middle is of no use
	}
}

func (s *source) fill() {
	const maxEmptyReads = 100
	for empty := 0; s.end < len(s.buffer) && s.err == nil; {
		var n int
		n, s.err = s.r.Read(s.buffer[s.end:])
		if s.end += n; n > 0 {
			empty = 0
		} else if empty++; empty == maxEmptyReads && s.err == nil {
			s.err = io.ErrNoProgress
		}
	}
}

// A utf16Reader turns UTF-16 into UTF-8, one code unit at a time. That mangles
// surrogate pairs, which can only be in comments.
type utf16Reader struct {
	in      io.Reader
	order   binary.ByteOrder
	unit    [2]byte
	pending []byte
}

func (u *utf16Reader) Read(dst []byte) (int, error) {
	var err error
	for len(u.pending) < len(dst) && err == nil {
		if _, err = io.ReadFull(u.in, u.unit[:]); err == nil {
			u.pending = utf8.AppendRune(u.pending, rune(u.order.Uint16(u.unit[:])))
		}
	}
	n := copy(dst, u.pending)
	u.pending = u.pending[:copy(u.pending, u.pending[n:])]
	return n, err
}

// lineEnd returns the index after the line ending that follows text[at], or len(text).
func lineEnd(text []byte, at int) int {
	for ; at < len(text); at++ {
		if c := text[at]; c == '\n' || c == '\r' && (at+1 == len(text) || text[at+1] != '\n') {
			return at + 1
		}
	}
	return at
}

// skipBlanks returns the index of the first byte from at on that is not a blank
// within a line. A no-break space is one, and so is DOS's end-of-file mark.
func skipBlanks(text []byte, at int) int {
	for ; at < len(text); at++ {
		switch text[at] {
		case ' ', '\t', '\v', '\f', 0x1a:
		case 0xc2:
			if at+1 == len(text) || text[at+1] != 0xa0 {
				return at
			}
			at++
		default:
			return at
		}
	}
	return at
}
