package rows

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/fft"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
)

// Fourier is the section of package fft.
const Fourier Section = "Fourier transforms"

// fftwAlone is the length up to which FFTW also runs on one thread, which can be faster.
const fftwAlone = 1 << 17

func fourierRows() []Row {
	return append(fourierRowsOf[complex128](), fourierRowsOf[complex64]()...)
}

func fourierRowsOf[C complex64 | complex128]() (rows []Row) {
	add := func(layout string, n int, aims ...Aim) {
		task := fmt.Sprintf("%T/%s", C(0), layout)
		rows = append(rows, work{"fft/" + task, func(b *bench) { transforming[C](b, task, layout) }}.at(Fourier, n, aims...))
	}
	for n := 1 << 10; n <= 1<<22; n *= 2 {
		add("line", n, Aim{Speed: 0.75})
	}
	add("square", 1<<20, Aim{Speed: 0.75})
	add("rows", 1<<20, Aim{Speed: 0.75})
	for _, n := range []int{1000, 10007, 1_000_000} {
		add("line", n, Aim{Speed: 0.6})
	}
	return rows
}

// transforming takes its input as one line, as a square, or as rows of 256.
func transforming[C complex64 | complex128](b *bench, task, layout string) {
	side := int(math.Sqrt(float64(b.n)))
	shape := map[string][]int{"line": {b.n}, "square": {side, side}, "rows": {256}}[layout]
	src := fill(shared[C](b, b.n), func(i int) C { return C(complex(uniform(0, i), uniform(1, i))) })
	dst := shared[C](b, b.n)
	b.repeat()
	b.library(func(p policy.Policy, _ int) error { return fft.ForwardBatch(p, dst, src, shape...) })
	b.natives(task, native.FFTW)
	if b.n <= fftwAlone {
		b.nativeAs("FFTW, one thread", task+"/one", native.FFTW)
	}
	if raw.SizeOf[C]() == 16 && layout == "line" && b.n != 10007 && b.n <= 1<<20 { // it is quadratic on a prime
		plan := fourier.NewCmplxFFT(b.n)
		b.goPeer(gonum, func(int) { plan.Coefficients(raw.Slice[complex128](dst), raw.Slice[complex128](src)) })
	}

	// A few frequencies of the last array are checked against the definition.
	last, size := shape[len(shape)-1], b.n
	if layout == "rows" {
		size = last
	}
	frequencies := []int{1, size / 3, size - 2}
	parts := func(at func(k int) complex128) (all []float64) {
		for _, k := range frequencies {
			z := at(k)
			all = append(all, real(z), imag(z))
		}
		return all
	}
	want := parts(func(k int) (sum complex128) {
		for j, x := range src[b.n-size:] {
			turns := float64(j%last*(k%last)%last+j/last*(k/last)%last) / float64(last)
			sin, cos := math.Sincos(-2 * math.Pi * turns)
			sum += complex128(x) * complex(cos, sin)
		}
		return sum
	})
	b.Reset = func() { spoil(dst) }
	b.Check = func() error {
		got := parts(func(k int) complex128 { return complex128(dst[b.n-size+k]) })
		return near("the transform", got, want, map[int]float64{8: tolerance32, 16: tolerance64}[raw.SizeOf[C]()])
	}
}
