package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/vector"
)

// A tally is the distinct words with their counts.
type tally struct {
	words  []string
	counts []int32
	total  int
}

// A counter holds a text, and buffers that one count leaves for the next.
type counter struct {
	text       string
	isEdge     column.Bitmap
	edges, ids []int32
	words      []string
}

func newCounter(text string) *counter {
	text += strings.Repeat(" ", 8-len(text)%8) // ends the last word, and fills the bitmap's last byte
	return &counter{text: text, isEdge: column.NewBitmap(len(text))}
}

// count finds where words start and end, cuts them out, numbers the distinct ones, and counts the numbers.
func (c *counter) count(p policy.Policy) (t tally, err error) {
	if err := vector.ForEachRange(p, len(c.text)/8, c.markEdges); err != nil {
		return t, err
	}
	if c.edges, err = compact.IndicesMasked(p, c.edges, c.isEdge); err != nil {
		return t, err
	}
	t.total = len(c.edges) / 2
	c.words, c.ids = resize(c.words, t.total), resize(c.ids, t.total)
	if err := vector.ForEachRange(p, t.total, c.cutWords); err != nil {
		return t, err
	}
	if t.words, err = reduce.DictionaryEncode(p, c.ids, nil, c.words); err != nil {
		return t, err
	}
	t.counts = make([]int32, len(t.words))
	return t, reduce.CountByIndex(p, t.counts, c.ids)
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// markEdges marks the first byte of each word, and the byte after its last, in the groups of eight bytes [lo, hi).
func (c *counter) markEdges(lo, hi int) {
	var before byte
	if lo > 0 {
		before = inWord(c.text, 8*lo-1)
	}
	for i := lo; i < hi; i++ {
		s, t := c.text[8*i:][:8], &asciiInWord
		inWords := t[s[0]] | t[s[1]]<<1 | t[s[2]]<<2 | t[s[3]]<<3 | t[s[4]]<<4 | t[s[5]]<<5 | t[s[6]]<<6 | t[s[7]]<<7
		if s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7] >= utf8.RuneSelf {
			for k := range 8 {
				inWords |= inWord(c.text, 8*i+k) << k
			}
		}
		c.isEdge.Bytes[i], before = inWords^(inWords<<1|before), inWords>>7
	}
}

func (c *counter) cutWords(lo, hi int) {
	text, edges, words := c.text, c.edges[2*lo:], c.words[lo:hi]
	for i := range words {
		words[i] = text[edges[2*i]:edges[2*i+1]]
	}
}

var asciiInWord = func() (table [256]byte) {
	for b := range utf8.RuneSelf {
		table[b] = inWord(string(rune(b)), 0)
	}
	return table
}()

// inWord returns 1 if byte i is part of a word, and otherwise 0.
func inWord(text string, i int) byte {
	start := i
	for start > max(i-utf8.UTFMax, 0) && !utf8.RuneStart(text[start]) {
		start--
	}
	if r, size := utf8.DecodeRuneInString(text[start:]); start+size <= i || isSeparator(r) {
		return 0
	}
	return 1
}

func isSeparator(r rune) bool {
	return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r))
}

// countPlainly does the same job with the standard library.
func countPlainly(text string) map[string]int32 {
	counts := make(map[string]int32)
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		counts[word]++
	}
	return counts
}

func (t tally) check(want map[string]int32) error {
	if len(t.words) != len(want) {
		return fmt.Errorf("there are %d distinct words, but the map has %d", len(t.words), len(want))
	}
	for i, word := range t.words {
		if t.counts[i] != want[word] {
			return fmt.Errorf("%q is there %d times, but the map has %d", word, t.counts[i], want[word])
		}
	}
	return nil
}
