// Package tables has the queries that the benchmarks time: each with its data, in godpp's calls and in SQL.
package tables

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
)

// A Query is one piece of work on tables.
type Query struct {
	SQL     string
	Columns []Column
	Run     func(p policy.Policy) error
	Plain   func() // the same work in plain Go, or nil

	// Answer returns the rows that SQL should give, end to end, from the last call of Run. A string stands as its CRC-32.
	Answer func() []float64
	// UnorderedWidth is the length of a row if they may come in any order, and otherwise 0.
	UnorderedWidth int
}

// A Column is an input in Arrow's layout.
type Column struct {
	Name    string // as TABLE.COLUMN
	Type    string // in SQL
	Rows    int
	Buffers [][]byte // the values, or int32 offsets and then the text; last a validity bitmap, if there is one
}

type number interface {
	uint8 | int32 | int64 | float64
}

func numbers[T number](name string, xs []T) Column {
	types := map[string]string{"uint8": "UTINYINT", "int32": "INTEGER", "int64": "BIGINT", "float64": "DOUBLE"}
	return Column{name, types[fmt.Sprintf("%T", T(0))], len(xs), [][]byte{raw.Slice[byte](xs)}}
}

func text(name string, s column.Strings[int32]) Column {
	return Column{name, "VARCHAR", s.Len(), [][]byte{raw.Slice[byte](s.Offsets), s.Bytes}}
}

func digest(s string) float64 { return float64(crc32.ChecksumIEEE([]byte(s))) }

func asFloats[T number](xs []T) []float64 {
	return tabulate(len(xs), func(i int) float64 { return float64(xs[i]) })
}

func pick[T any](s *rand.Rand, choices ...T) T { return choices[s.IntN(len(choices))] }

func tabulate[T any](n int, f func(i int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

func draw[T any](s *rand.Rand, n int, choices []T) []T {
	return tabulate(n, func(int) T { return pick(s, choices...) })
}

// scatteredInts returns numbers from all 64 bits.
func scatteredInts(s *rand.Rand, n int) []int64 {
	return tabulate(n, func(int) int64 { return int64(s.Uint64()) })
}

// amounts returns whole numbers below 100, whose sums are exact.
func amounts(s *rand.Rand, n int) []float64 {
	return tabulate(n, func(int) float64 { return float64(s.IntN(100)) })
}

// drawStrings returns strings that each have their own bytes, as those read from a file do.
func drawStrings(s *rand.Rand, n int, format string, groups int) column.Strings[int32] {
	return pack(draw(s, n, tabulate(groups, func(i int) string { return fmt.Sprintf(format, i) })))
}

func pack(all []string) column.Strings[int32] {
	packed := column.Strings[int32]{Offsets: make([]int32, len(all)+1)}
	for i, s := range all {
		packed.Bytes = append(packed.Bytes, s...)
		packed.Offsets[i+1] = int32(len(packed.Bytes))
	}
	return packed
}

func unpack(s column.Strings[int32]) []string { return tabulate(s.Len(), s.At) }
