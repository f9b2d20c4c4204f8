package hashing

import (
	"encoding/binary"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// A string that is shorter than its code is padded with zeros, and has its
// length in the last byte. A longer one has a digest, and digestTag there.
const digestTag = 0xFF

// OfStrings returns packed strings, whose offsets have been checked, as Keys.
func OfStrings[O column.Offset](s column.Strings[O]) Keys { return stringKeys{packedStrings[O](s)} }

// A stringColumn is strings in either layout.
type stringColumn interface {
	Len() int
	at(row int) string
	encode(f *Format, codes []byte, lo, hi int)
}

type stringKeys struct{ stringColumn }

// Width is the least that leaves few of a sample with digests, of those that any width could spare one.
func (k stringKeys) Width() int {
	const samples = 61
	over16, over32 := 0, 0
	for i := range min(samples, k.Len()) {
		if n := len(k.at(i * max(k.Len()/samples, 1))); n < MaxWidth {
			over16, over32 = over16+kernel.Bit(n >= 16), over32+kernel.Bit(n >= 32)
		}
	}
	return 16 << kernel.Bit(over16 > samples/6) << kernel.Bit(over32 > samples/6)
}

func (k stringKeys) Encode(f *Format, buffer []byte, lo, hi int) []byte {
	codes := buffer[:(hi-lo)*f.Width]
	k.encode(f, codes, lo, hi)
	return codes
}

func (k stringKeys) Confirm(rows, firsts []int) bool {
	for i, row := range rows {
		if k.at(row) != k.at(firsts[i]) {
			return false
		}
	}
	return true
}

func (k stringKeys) Enumerate(f *Format, lo, hi int) {
	for row := lo; row < hi; row++ {
		if key := k.at(row); len(key) >= f.Width {
			enumerate(f, key)
		}
	}
}

type stringSlice []string

func (s stringSlice) Len() int          { return len(s) }
func (s stringSlice) at(row int) string { return s[row] }
func (s stringSlice) encode(f *Format, codes []byte, lo, hi int) {
	encodeStrings(f, codes, s[lo:hi], lo)
}

type packedStrings[O column.Offset] column.Strings[O]

func (s packedStrings[O]) Len() int          { return column.Strings[O](s).Len() }
func (s packedStrings[O]) at(row int) string { return column.Strings[O](s).At(row) }

// text views Bytes as a string, which starts with the same two words.
func (s packedStrings[O]) text() string { return *raw.Pointer[string](&s.Bytes) }

func (s packedStrings[O]) encode(f *Format, codes []byte, lo, hi int) {
	var keys [Batch]string
	text, start := s.text(), s.Offsets[lo]
	for i, end := range s.Offsets[lo+1 : hi+1] {
		keys[i], start = text[start:end], end
	}
	encodeStrings(f, codes, keys[:hi-lo], lo)
}

// encodeStrings encodes the keys of the rows from lo on.
func encodeStrings(f *Format, codes []byte, keys []string, lo int) {
	var left [Batch]int32
	width, digests := f.Width, 0
	n, done := encodeVectors(width, codes[:len(keys)*width], keys, left[:len(keys)])
	if !done {
		kernel.Warm(keys)
		n = copy(left[:len(keys)], inOrder[:])
	}
	for _, i := range left[:n] {
		encodeString(f, codes[int(i)*width:][:width], keys[i])
		left[digests] = i
		digests += kernel.Bit(len(keys[i]) >= width)
	}
	f.noteDigests(lo, left[:digests])
}

func encodeString(f *Format, code []byte, key string) {
	if clear(code); len(key) < len(code) {
		copy(code, key)
		code[len(code)-1] = byte(len(key))
		return
	}
	binary.LittleEndian.PutUint64(code, digest(f, key))
	code[len(code)-1] = digestTag
}
