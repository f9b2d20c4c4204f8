package fft_test

import (
	"fmt"
	"log"
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/fft"
	"github.com/godpp/godpp/policy"
)

func ExampleForward() {
	z := []complex128{1, 2, 3, 4}
	if err := fft.Forward(policy.Par, z, z); err != nil {
		log.Fatal(err)
	}
	fmt.Println(z)
	// Output: [(10+0i) (-2+2i) (-2+0i) (-2-2i)]
}

func ExampleForwardReal() {
	const rate = 8000 // samples a second
	sound := make([]float64, rate)
	for i := range sound {
		sound[i] = 0.25 * math.Sin(2*math.Pi*440*float64(i)/rate)
	}

	spectrum := make([]complex128, len(sound)/2+1)
	if err := fft.ForwardReal(policy.Par, spectrum, sound); err != nil {
		log.Fatal(err)
	}
	for hertz, z := range spectrum {
		if amplitude := 2 * cmplx.Abs(z) / rate; amplitude > 1e-9 {
			fmt.Printf("%d Hz: %.2f\n", hertz, amplitude)
		}
	}
	// Output: 440 Hz: 0.25
}

func ExampleConvolve() {
	product := make([]float64, 4) // of 1 + 2x + 3x² and 1 - x
	if err := fft.Convolve(policy.Par, product, []float64{1, 2, 3}, []float64{1, -1}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(product)
	// Output: [1 1 1 -3]
}
