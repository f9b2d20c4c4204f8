// Package rows lists what is compared, and sets up each row's inputs, contestants and checks.
package rows

import (
	"fmt"
	"math/bits"

	"github.com/godpp/godpp/bench/peers/internal/contest"
)

// A Section is a group of rows, and its heading.
type Section string

// The sections.
const (
	Primitives Section = "Primitives"
	Sorts      Section = "Sorts"
	Compiled   Section = "Compiled functions"
	Awkward    Section = "Awkward inputs"
	Dense      Section = "Dense solvers"
	Sparse     Section = "Sparse solvers"
	Files      Section = "Matrix files"
	Sweep      Section = "Time per element"
	Serial     Section = "Serial share"
)

// An Aim is the speed that Par should have, as a multiple of another contestant's.
type Aim struct {
	Against string // empty for the fastest peer
	Speed   float64
}

// A Row is one piece of work at one size.
type Row struct {
	Section Section
	Work    string
	Size    string
	N       int
	Aims    []Aim
	Label   string // if not empty, the row is in the overview chart

	work func(*bench)
	only []string
	cold bool
}

// Name returns what selects the row, such as "sort/uint32/2^25".
func (r Row) Name() string {
	return map[Section]string{Sweep: "sweep/", Serial: "serial/"}[r.Section] + r.Work + "/" + r.Size
}

// A Result is what was measured for a row.
type Result struct {
	Timings []contest.Timing `json:",omitempty"`
	Missing []string         `json:",omitempty"` // peers that could not take part
	Entries map[string]int64 `json:",omitempty"` // in each contestant's sparse factor
	Share   *contest.Share   `json:",omitempty"`
}

type work struct {
	name  string
	setUp func(*bench)
}

func (w work) at(section Section, n int, aims ...Aim) Row {
	size := fmt.Sprint(n)
	if section != Dense && n&(n-1) == 0 {
		size = fmt.Sprint("2^", bits.TrailingZeros(uint(n)))
	}
	return Row{Section: section, Work: w.name, Size: size, N: n, Aims: aims, work: w.setUp}
}

// among leaves r with the library and the peers named.
func (r Row) among(peers ...string) Row {
	r.only = append([]string{contest.Par, contest.Device}, peers...)
	return r
}
