package rows

import (
	"fmt"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/solver/dense"
)

const (
	inCache = 1 << 16
	large   = 1 << 25
)

var (
	copyInt32     = work{"copy/int32", copying}
	sumInt32      = work{"sum/int32", summing[int32]}
	sumFloat32    = work{"sum/float32", summing[float32]}
	scanInt32     = work{"scan/int32", scanning[int32]}
	scanFloat32   = work{"scan/float32", scanning[float32]}
	segmentedScan = work{"segmented-scan/runs-of-100", segmentedScanning(100)}
	scanByKey     = work{"scan-by-key/runs-of-100", scanningByKey(100)}
	keepWhere     = work{"compact/where", keepingWhere}
	keepFlagged   = work{"compact/flagged", keepingFlagged}
	keepIf        = work{"compact/if", keepingIf}
	reduceLong    = work{"reduce-by-key/runs-of-100", reducingByKey(100)}
	reduceShort   = work{"reduce-by-key/runs-of-4", reducingByKey(4)}
	merge         = work{"merge/int32", merging}

	sortUint32  = work{"sort/uint32", sortingKeys(randomKeys[uint32])}
	sortUint64  = work{"sort/uint64", sortingKeys(randomKeys[uint64])}
	sortFloat64 = work{"sort/float64", sortingKeys(bellKeys)}
	sortPairs   = work{"sort/pairs", sortingPairs(randomKeys[uint32])}
	sortBy      = work{"sort/records-by", sortingBy}
	sortFunc    = work{"sort/records-func", sortingFunc}
)

// leadingSorts are the peers that ever win, for rows where the rest would take too long.
var leadingSorts = []string{vqsort, native.IPS4o.Name, native.ThrustTBB.Name}

// overview labels the rows of the overview chart.
var overview = map[string]string{
	"sum/float32/2^25":                "sum, float32",
	"scan/int32/2^25":                 "scan, int32",
	"segmented-scan/runs-of-100/2^25": "segmented scan",
	"compact/where/2^25":              "compaction",
	"reduce-by-key/runs-of-100/2^25":  "reduce by key",
	"sort/uint32/2^25":                "sort, uint32",
	"sort/uint64/2^25":                "sort, uint64",
	"sort/float64/2^25":               "sort, float64",
	"sort/pairs/2^25":                 "sort, stable pairs",
	"sort/records-by/2^25":            "sort, records",
	"dense/multiply/float64/2048":     "multiply, n = 2048",
	"dense/cholesky/2048":             "Cholesky, n = 2048",
	"dense/lu/2048":                   "LU, n = 2048",
	"dense/qr/2048":                   "QR, n = 2048",
	"dense/eigen/1024":                "eigenvectors, n = 1024",
	"dense/svd/1024":                  "SVD, n = 1024",
	"sparse/cholesky/40x40x40":        "sparse Cholesky, 40³ grid",
	"sparse/lu/200x200":               "sparse LU, 200² grid",
}

// All returns every row, in the order of the report.
func All() (all []Row) {
	for _, section := range []func() []Row{primitiveRows, sortRows, compiledRows, awkwardRows, denseRows, sparseRows, directRows, fourierRows, suffixRows, tableRows, sweepRows, serialRows} {
		for _, r := range section() {
			r.Label = overview[r.Name()]
			all = append(all, r)
		}
	}
	return all
}

func primitiveRows() (rows []Row) {
	add := func(aims []Aim, works ...work) {
		for _, w := range works {
			rows = append(rows, w.at(Primitives, inCache, aims...), w.at(Primitives, large, aims...))
		}
	}
	ahead := []Aim{{Speed: 1.5}}
	add(nil, copyInt32)
	add([]Aim{{Speed: 1}}, sumInt32, sumFloat32)
	rows = append(rows, scanInt32.at(Primitives, inCache, ahead...), scanInt32.at(Primitives, large, ahead[0], Aim{copyName, 1 / 1.35}))
	add(ahead, scanFloat32, segmentedScan, scanByKey, keepWhere, keepFlagged, keepIf, reduceLong, reduceShort)
	add(nil, merge)
	return rows
}

func sortRows() []Row {
	ahead := Aim{Speed: 1.3}
	rows := []Row{
		sortUint32.at(Sorts, large, ahead, Aim{slicesSort, 24}),
		sortUint64.at(Sorts, large, ahead, Aim{slicesSort, 12}),
		sortFloat64.at(Sorts, large, ahead),
		sortPairs.at(Sorts, large, ahead),
		sortBy.at(Sorts, large, ahead),
		sortFunc.at(Sorts, 1<<22),
	}
	for _, w := range []work{sortUint32, sortUint64, sortFloat64} {
		for n := 1 << 8; n <= 1<<20; n *= 4 {
			rows = append(rows, w.at(Sorts, n, Aim{vqsort, 1}).among(vqsort, native.IPS4o.Name, native.ThrustTBB.Name, slicesSort))
		}
	}
	return rows
}

func unevenSorts[K word]() (works []work) {
	for _, d := range []struct {
		name string
		key  distribution[K]
	}{
		{"skewed", skewedKeys[K]}, {"low-entropy", lowEntropyKeys[K]}, {"16-values", sixteenKeys[K]},
		{"nearly-sorted", nearlySortedKeys[K]}, {"sorted", sortedKeys[K]}, {"reversed", reversedKeys[K]},
	} {
		works = append(works, work{typed[K]("sort") + "/" + d.name, sortingKeys(d.key)})
	}
	return works
}

func awkwardRows() (rows []Row) {
	for _, w := range append(unevenSorts[uint32](), unevenSorts[uint64]()...) {
		rows = append(rows, w.at(Awkward, inCache).among(vqsort, native.IPS4o.Name, slicesSort), w.at(Awkward, 1<<23).among(leadingSorts...))
	}
	rows = append(rows, work{"sort/pairs/skewed", sortingPairs(skewedKeys[uint32])}.at(Awkward, 1<<23))
	for _, w := range []work{
		{"pointers/sort-strings", sortingStrings}, {"pointers/sort-by", sortingPeople},
		{"pointers/sort-pairs", sortingPointerPairs}, {"pointers/compact-strings", keepingStrings},
	} {
		rows = append(rows, w.at(Awkward, 1<<20))
	}
	for _, n := range []int{777, 100_003, 3_000_017} {
		for _, w := range []work{sumFloat32, scanInt32, keepWhere} {
			rows = append(rows, work{"odd/" + w.name, w.setUp}.at(Awkward, n))
		}
		rows = append(rows, work{"odd/" + sortUint32.name, sortUint32.setUp}.at(Awkward, n).among(leadingSorts...))
	}
	for _, r := range []Row{
		scanInt32.at(Awkward, large).among(native.ParUnseq.Name, native.ThrustTBB.Name),
		sortUint32.at(Awkward, 1<<20).among(leadingSorts...),
		sortUint32.at(Awkward, large).among(vqsort, native.IPS4o.Name),
		sortPairs.at(Awkward, 1<<23),
	} {
		r.Work, r.cold = "cold/"+r.Work, true
		rows = append(rows, r)
	}
	return rows
}

func denseRows() (rows []Row) {
	add := func(speed float64, orders []int, works ...work) {
		for _, w := range works {
			w.name = "dense/" + w.name
			for _, n := range orders {
				r := w.at(Dense, n, Aim{Speed: speed})
				if n > 1024 {
					r = r.among(native.OpenBLAS.Name)
				}
				rows = append(rows, r)
			}
		}
	}
	orders := []int{256, 1001, 2048}
	add(0.95, orders, work{"multiply/float64", multiplying[float64]}, work{"multiply/float32", multiplying[float32]})
	add(0.9, orders,
		work{"cholesky", factoring("cholesky", definite, dense.CholeskyInPlace[float64], gonumCholesky)},
		work{"lu", factoring("lu", general, dense.LUInPlace[float64], gonumLU)},
		work{"qr", factoring("qr", general, dense.QRInPlace[float64], gonumQR)},
		work{"bunch-kaufman", factoring("bunch-kaufman", symmetric, dense.BunchKaufmanInPlace[float64], nil)})
	add(0.9, []int{256, 2048},
		work{"multiply/complex128", multiplyingComplex[complex128]}, work{"multiply/complex64", multiplyingComplex[complex64]},
		work{"lu/complex128", factoringComplex})
	add(0.7, []int{256, 1024}, work{"eigen", eigen}, work{"svd", svd})
	add(0.7, []int{256, 1000}, work{"eigen/unsymmetric", unsymmetricEigen})
	return rows
}

func sparseRows() (rows []Row) {
	add := func(task sparseTask, aims []Aim, wind float64, grids ...[]int) {
		for _, sides := range grids {
			size := fmt.Sprint(sides[0])
			for _, side := range sides[1:] {
				size += fmt.Sprint("x", side)
			}
			rows = append(rows, Row{Section: Sparse, Work: "sparse/" + task.name, Size: size, Aims: aims, work: task.on(func() csr { return grid(wind, sides...) })})
		}
	}
	level, plane, cube := []Aim{{Speed: 1}}, []int{500, 500}, []int{40, 40, 40}
	add(sparseCholesky, level, 0, plane, cube)
	add(analyzedCholesky, level, 0, plane, cube)
	add(sparseLU, level, 0.5, []int{30, 30}, []int{200, 200})
	add(sparseRefactor, level, 0.5, []int{30, 30}, []int{200, 200})
	add(sparseQR, nil, 0.5, []int{200, 200})
	return rows
}

var sweepPowers = []int{8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28}

func sweepRows() (rows []Row) {
	for _, s := range []struct {
		work
		peers []string
	}{
		{copyInt32, []string{native.ThrustOMP.Name, plainGo}},
		{sumFloat32, []string{native.ParUnseq.Name, vek}},
		{scanInt32, []string{native.ParUnseq.Name, plainGo}},
		{segmentedScan, []string{native.ThrustTBB.Name}},
		{keepWhere, []string{copyIf}},
		{reduceLong, []string{native.ThrustTBB.Name}},
		{sortUint32, []string{vqsort}},
		{sortUint64, []string{vqsort}},
		{sortPairs, []string{native.ThrustTBB.Name}},
	} {
		for _, power := range sweepPowers {
			r := s.at(Sweep, 1<<power)
			if r.only = []string{contest.Par}; power <= 24 {
				r.only = append(r.only, s.peers...) // beyond, they would double the length of the whole comparison
			}
			rows = append(rows, r)
		}
	}
	return rows
}

func serialRows() (rows []Row) {
	for _, w := range append([]work{
		copyInt32, sumFloat32, scanInt32, scanFloat32, segmentedScan, scanByKey, keepWhere, keepFlagged, keepIf, reduceLong, reduceShort,
		merge, sortUint32, sortUint64, sortFloat64, sortPairs, sortBy, sortFunc, unevenSorts[uint64]()[0],
	}, others...) {
		r := w.at(Serial, large)
		r.only = []string{contest.Device}
		rows = append(rows, r)
	}
	return rows
}
