// Package kernels holds the CUDA sources, the families of kernels that are built
// from them, and the PTX that go generate compiles each family to.
package kernels

//go:generate go run ./generate

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

//go:embed src
var sources embed.FS

// The geometry that base.cuh, strip.cuh, general.cuh and sort.cuh fix.
const (
	Threads   = 256           // in a block of every kernel but a sweep
	TileBytes = Threads * 128 // of a reduction's or a scan's input, for each block
	LinkBytes = 16            // of a Chain, for each tile and once more
	Rounds    = 16            // in which a warp takes a tile of elements of any size
	Digits    = 256
)

// Flags are the compiler's options. Go rounds each product, and so must the kernels.
var Flags = []string{"--std=c++17", "--fmad=false"}

// A Sweep is the shape of the kernel for one pass of a radix sort.
type Sweep struct {
	Threads  int
	Items    int // for each thread
	Resident int // blocks on a multiprocessor, which limits the registers
}

// SweepFor returns the shape for keys and values of the given sizes, with 0 for no values.
// Each fits the 64 KiB of shared memory of compute capability 7.5, and on an H200 was
// within 3% of the quickest that does. With values, more resident blocks are slower.
func SweepFor(keyBytes, valueBytes int, isFloat bool) Sweep {
	resident := 3
	if isFloat {
		resident = 2 // a key's ordered bits take registers too
	}
	switch {
	case keyBytes+valueBytes == 4:
		return Sweep{256, 44, resident}
	case valueBytes == 0:
		return Sweep{256, 24, resident}
	case valueBytes == 16:
		return Sweep{256, 12, 3}
	case keyBytes+valueBytes == 8:
		return Sweep{256, 44, 2}
	default:
		return Sweep{384, 16, 2}
	}
}

// A Header is one source file.
type Header struct{ Name, Text string }

// Headers returns the source files in order of name.
var Headers = sync.OnceValue(func() (headers []Header) {
	files, _ := fs.ReadDir(sources, "src") // embedded, so neither call can fail
	for _, file := range files {
		text, _ := sources.ReadFile("src/" + file.Name())
		headers = append(headers, Header{file.Name(), strings.ReplaceAll(string(text), "\r\n", "\n")})
	}
	return headers
})
