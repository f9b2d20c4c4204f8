package dataflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/translate/dataflow"
	"github.com/godpp/godpp/internal/translate/source"
	"github.com/godpp/godpp/internal/translate/sourcetest"
)

// Package avx2 compares what is lowered with Go. This is about the rest.
func TestRefusalsAndFusing(t *testing.T) {
	const fuses, exact = "may fuse", "exact"
	cases := []struct{ body, want string }{
		{"s.y[i] += s.x[i] * 3", fuses},
		{"p := s.x[i] * s.x[i]; s.y[i] = 1 - -p", fuses},
		{"p := s.x[i] / 4; if i > 0 { p = 0 }; s.y[i] += p", fuses},
		{"s.y[i] *= 3; s.y[i]++", fuses},
		{"s.y[i] += float64(s.x[i] * 3)", exact},
		{"s.y[i] = (s.x[i] + 1) * math.FMA(s.x[i], 2, 3)", exact},
		{"s.ids[i] += i * 3", exact},

		{"s.y[i] = math.Sin(s.x[i])", "a call of math.Sin"},
		{"s.y[i] = global", "global, which is no local variable or constant"},
		{"s.y[i] = s.x[s.ids[i]]", "the index s.ids[i], which is not i plus an offset that all elements share"},
		{"s.y[i] = s.x[i+i]", "the index i + i, which is not i plus an offset that all elements share"},
		{"s.y[i] = s.x[int32(i)]", "the index int32(i), which is not i plus an offset that all elements share"},
		{"s.y[i] = s.y[i-1]", "a store to an element that a nearby index also uses"},
		{"s.y[0] += s.x[i]", "a store to memory that all elements share"},
		{"s.n++", "a store to memory that all elements share"},
		{"k := -1; s.y[i] = s.x[k]", "an index out of range"},
		{"var a [2]float64; s.y[i] = a[i&1]", "an array index that is not constant"},
		{"for range s.n { s.y[i]++ }", "a loop without a constant bound of at most 64"},
		{"for range 65 { s.y[i]++ }", "a loop without a constant bound of at most 64"},
		{"for range 64 { for range 64 { for range 64 { s.ids[i] = 0 } } }", "a body that is too long once its loops are unrolled"},
		{"for range 64 { for range 16 { s.y[i]++ } }", "a body of more than 1000 operations"},
		{"s.ids[i] /= s.n", "a 64-bit division by a variable"},
		{"if i > 0 { s.bytes[i] = 1 }", "a conditional store of anything but a number of 32 or 64 bits"},
		{"s.pairs[i][0] = 1", "a store to only some fields of an element"},
		{"s.y[i] = s.large[i][0]", "an element of 40 bytes, where 1 to 32 are possible"},
		{"s.names[i] = s.names[i]", "a store of a value of type string"},
		{"s.ids[i] = len(s.names[i])", "the length of a value of type string"},
		{"x := s.x; if i > 0 { x = s.y }; s.y[i] = x[i]", "a slice or pointer that depends on a condition"},
		{"k := i; s.ids[i] = k + next(&k)", "a call that changes what the same statement reads"},
		{"var x any = i; _ = x", "an interface"},
		{"s.y[i] = s.x[1:][i]", "a slice expression"},
		{"s.ids[i] = forever(i)", "recursion"},
		{"goto end; end: s.y[i] = 0", "a goto"},
		{"defer next(&i)", "a defer, go, select or send statement"},
		{"_ = s.x[i]", "a function that stores nothing"},
		{"s.y[i] = 0; panic(i)", "a function that always panics"},
	}
	text := `package user; import "math"
var global float64
type data struct { n int; x, y []float64; ids []int; bytes []byte; pairs [][2]int32; large [][5]float64; names []string }
func next(k *int) int { *k++; return *k }
func forever(i int) int { return forever(i) }
`
	header := strings.Count(text, "\n")
	for i, c := range cases {
		text += fmt.Sprintf("//godpp:compile\nfunc (s *data) f%d(i int) { %s }\n", i, c.body)
	}
	marked := sourcetest.Marked(t, sourcetest.Module(t, map[string]string{"a.go": text}))
	require.Len(t, marked, len(cases))
	for i, c := range cases {
		loop, err := dataflow.Lower(marked[i], dataflow.Each)
		if c.want == fuses || c.want == exact {
			require.NoError(t, err, c.body)
			assert.Equal(t, c.want == fuses, loop.MayFuse, c.body)
			continue
		}
		line := header + 2*i + 2
		if c.want == "recursion" {
			line = header
		}
		assert.Equal(t, &source.Refusal{Where: fmt.Sprint("a.go:", line), Construct: c.want}, err, c.body)
	}
}
