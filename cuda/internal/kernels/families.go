package kernels

import (
	_ "embed"
	"fmt"
)

// Families lists the built-in kernels. A new family starts with an empty file in ptx.
var Families = []Family{
	{"elements", elementsPTX, writeElements},
	{"filter", filterPTX, writeFilter},
	{"select", selectPTX, writeSelect},
	{"sort", sortPTX, writeSort},
	{"merge", mergePTX, writeMerge},
	{"search", searchPTX, writeSearch},
	{"segments", segmentsPTX, writeSegments},
	{"histogram", histogramPTX, writeHistogram},
	{"scan", scanPTX, writeScan},
	{"gokernel", goPTX, writeGo},
}

// Lists of types, for [unit.each].
const narrow, words, floats = "u8 u16 ", "u32 u64 ", "f32 f64 "

//go:embed ptx/elements.ptx
var elementsPTX string

func writeElements(u *unit) {
	u.include("compose.cuh")
	u.each(words, "FILL_KERNEL(@)", "GATHER_KERNEL(@)", "SCATTER_KERNEL(@)")
	u.each(words+floats, "SEQUENCE_KERNEL(@)", "AXPY_KERNEL(@)", "DOT_KERNEL(@)")
	u.each(narrow+words, "MOVE_KERNEL(@)")
	u.each(floats, "MULVEC_KERNEL(@)")
}

//go:embed ptx/filter.ptx
var filterPTX string

func writeFilter(u *unit) {
	u.include("filter.cuh")
	u.each(narrow+words, "INDICES_KERNEL(@)", "TEST_KERNELS(@)")
}

//go:embed ptx/select.ptx
var selectPTX string

func writeSelect(u *unit) {
	u.include("select.cuh")
	u.each(words, "SELECT_KERNEL(@)", "SPLIT_KERNEL(@)")
}

//go:embed ptx/sort.ptx
var sortPTX string

func writeSort(u *unit) {
	u.include("sort.cuh")
	u.each(words, "DIGITS_KERNEL(@)")
	for _, keyBytes := range []int{4, 8} {
		for _, valueBytes := range []int{0, 4, 8, 16} {
			value := map[int]string{0: "NoValue", 4: "u32", 8: "u64", 16: "uint4"}[valueBytes]
			for _, key := range []string{"u", "f"} {
				s := SweepFor(keyBytes, valueBytes, key == "f")
				fmt.Fprintf(&u.Builder, "SWEEP_KERNEL(%s%d_%d, u%[2]d, %[4]t, %s, %d, %d, %d)\n", key, 8*keyBytes, valueBytes, key == "f", value, s.Threads, s.Items, s.Resident)
			}
		}
	}
}

//go:embed ptx/merge.ptx
var mergePTX string

func writeMerge(u *unit) {
	u.include("merge.cuh")
	u.WriteString("CHECK_CUTS_KERNEL()\nLIST_PAIRS_KERNEL()\n")
	u.ordered("CheckOrder", "MergeTiles", "CombineTiles", "MatchTiles")
}

//go:embed ptx/search.ptx
var searchPTX string

func writeSearch(u *unit) {
	u.include("search.cuh")
	u.WriteString("LIST_PICKS_KERNEL()\n")
	u.ordered("SearchKeys", "CheckSamples", "FindWinners", "LocateLeast", "SampleRanks", "PickBetween")
}

//go:embed ptx/segments.ptx
var segmentsPTX string

func writeSegments(u *unit) {
	u.include("segments.cuh")
	u.WriteString("INSPECT_OFFSETS_KERNEL()\nFIND_WINDOWS_KERNEL()\nFIND_OWNERS_KERNEL()\n")
	u.ordered("SortSegments")
	u.each(words+floats, "FOLD_KERNEL(Sum_@, Sum<@>, @)", "FOLD_KERNEL(Extreme_@, Extreme<@>, @)")
	u.each(words, "FOLD_KERNEL(Prod_@, Prod<@>, @)", "FOLD_KERNEL(Logic_@, Logic<@>, @)", "FOLD_KERNEL(Xor_@, Xor<@>, @)")
}

// ordered instantiates kernels that take an order of rows.cuh.
func (u *unit) ordered(names ...string) {
	for _, name := range names {
		u.each(words+floats, "ORDERED_KERNEL("+name+", @)")
	}
}

//go:embed ptx/histogram.ptx
var histogramPTX string

func writeHistogram(u *unit) {
	u.include("histogram.cuh")
	u.each(words+floats+"i32 i64", "HISTOGRAM_KERNEL(@, @)")
	u.each(narrow+"i8 i16", "HISTOGRAM_KERNEL(@, i32)")
}

//go:embed ptx/scan.ptx
var scanPTX string

func writeScan(u *unit) {
	u.include("scan.cuh")
	operator := func(name, types string) {
		for _, kind := range []string{"REDUCE", "SCAN", "SEGMENTS", "RUNS"} {
			u.each(types, fmt.Sprintf("%s_KERNEL(%s_@, %[2]s<@>, @)", kind, name))
		}
	}
	operator("Sum", words+floats)
	operator("Prod", words)
	for _, kind := range []string{"SCAN", "SEGMENTS", "RUNS"} { // the scan also serves to reduce
		u.each(floats, kind+"_KERNEL(Prod_@, FloatProd<@>, @)")
	}
	operator("Extreme", words+floats)
	operator("Logic", words)
	operator("Xor", words)
}
