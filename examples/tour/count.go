package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// A tally is the distinct words in alphabetical order, with their counts.
type tally struct {
	words  []string
	counts []int32
	total  int
	times  stageTimes
}

type stageTimes struct{ find, sort, count time.Duration }

// A counter holds a text that ends in a separator, and the buffers for counting its words.
type counter struct {
	text      string
	marks     []int32
	afterWord []bool
}

func newCounter(text string) *counter {
	// Written now, so that the first policy does not pay for touching new memory.
	return &counter{text, slices.Repeat([]int32{1}, len(text)), slices.Repeat([]bool{true}, len(text))}
}

func (c *counter) count(p policy.Policy) (t tally, err error) {
	lap := stopwatch()
	words, err := c.findWords(p)
	if err != nil {
		return t, err
	}
	t.total, t.times.find = len(words), lap()

	if err := sort.Keys(p, words); err != nil {
		return t, err
	}
	t.times.sort = lap()

	ones := c.marks[:len(words)]
	if err := vector.Fill(p, ones, 1); err != nil {
		return t, err
	}
	t.words, t.counts, err = reduce.ByKey(p, nil, nil, words, ones, op.Sum[int32]())
	t.times.count = lap()
	return t, err
}

// findWords marks each separator with the position after it. The running
// maximum of the marks is then the start of the current word, and compaction
// picks out the marks at the ends of words.
func (c *counter) findWords(p policy.Policy) ([]string, error) {
	if err := vector.ForEachRange(p, len(c.text), c.mark); err != nil {
		return nil, err
	}
	ends, err := compact.Flagged(p, nil, c.marks, c.afterWord)
	if err != nil {
		return nil, err
	}
	if _, err := scan.Exclusive(p, c.marks, c.marks, 0, op.Max[int32]()); err != nil {
		return nil, err
	}
	starts, err := compact.Flagged(p, c.marks[:0], c.marks, c.afterWord)
	if err != nil {
		return nil, err
	}
	words := make([]string, len(starts))
	return words, vector.Transform2(p, words, starts, ends, func(start, end int32) string { return c.text[start : end-1] })
}

func (c *counter) mark(lo, hi int) {
	text, marks, afterWord := c.text, c.marks, c.afterWord
	previous := int32(1)
	if lo > 0 {
		previous = separatorAt(text, lo-1)
	}
	for i := lo; i < hi; i++ {
		separator := asciiSeparators[text[i]]
		if text[i] >= utf8.RuneSelf {
			separator = separatorAt(text, i)
		}
		marks[i], afterWord[i], previous = separator*int32(i+1), separator > previous, separator
	}
}

var asciiSeparators = func() (table [256]int32) {
	for b := range utf8.RuneSelf {
		table[b] = separatorAt(string(rune(b)), 0)
	}
	return table
}()

// separatorAt returns 1 if byte i is part of a separator, and 0 if it is part of a word.
func separatorAt(text string, i int) int32 {
	start := i
	for start > max(i-utf8.UTFMax, 0) && !utf8.RuneStart(text[start]) {
		start--
	}
	if r, size := utf8.DecodeRuneInString(text[start:]); start+size <= i || isSeparator(r) {
		return 1
	}
	return 0
}

func isSeparator(r rune) bool {
	return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r))
}

// countPlainly does the same job with the standard library.
func countPlainly(text string) (t tally, times stageTimes) {
	lap := stopwatch()
	words := strings.FieldsFunc(text, isSeparator)
	times.find = lap()
	counts := make(map[string]int32)
	for _, word := range words {
		counts[word]++
	}
	times.count = lap()
	t.words = slices.Sorted(maps.Keys(counts))
	for _, word := range t.words {
		t.counts = append(t.counts, counts[word])
	}
	times.sort = lap()
	return t, times
}

func (t tally) check(want tally) error {
	if len(t.words) != len(want.words) {
		return fmt.Errorf("there are %d distinct words, but the map has %d", len(t.words), len(want.words))
	}
	for i, word := range want.words {
		if t.words[i] != word || t.counts[i] != want.counts[i] {
			return fmt.Errorf("word %d is %q, %d times, but the map has %q, %d times", i, t.words[i], t.counts[i], word, want.counts[i])
		}
	}
	return nil
}

// stopwatch returns a function that gives the time since its last call.
func stopwatch() func() time.Duration {
	start := time.Now()
	return func() time.Duration {
		elapsed := time.Since(start)
		start = time.Now()
		return elapsed
	}
}
