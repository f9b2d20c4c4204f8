package mtx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// blockBytes is how much text is parsed at a time, and the limit on a line, apart from its comment.
const blockBytes = 1 << 21

var errBinary = errors.New("the line has NUL bytes, so the file is binary, or UTF-16 with no byte order mark; save it as UTF-8")

// A source hands out a file's text in blocks of whole lines.
type source struct {
	r         io.Reader
	buffer    []byte
	used, end int   // buffer[used:end] is the start of the next block
	err       error // what r last returned
}

// next returns the next block, which is valid until the following call, or io.EOF.
func (s *source) next() ([]byte, error) {
	s.end = copy(s.buffer, s.buffer[s.used:s.end])
	s.used = 0
	for {
		for s.end < len(s.buffer) && s.err == nil {
			var n int
			n, s.err = s.r.Read(s.buffer[s.end:])
			s.end += n
		}
		text := s.buffer[:s.end]
		if errors.Is(s.err, io.EOF) && len(text) > 0 {
			s.used = len(text)
			return text, nil
		}
		// A carriage return at the very end may be half of a line ending.
		if s.used = bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1; s.used > 0 {
			return text[:s.used], nil
		}
		comment := bytes.IndexByte(text[:len(text)/2], '%')
		switch {
		case s.err != nil:
			return nil, s.err
		case bytes.IndexByte(text, 0) >= 0: // such as a hole in a tar member, which can be of any length at no cost
			return nil, errBinary
		case comment < 0:
			return nil, fmt.Errorf("the line is longer than %d bytes", len(s.buffer))
		}
		s.buffer[comment+1], s.end = text[len(text)-1], comment+2 // a comment's middle is of no use
	}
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
