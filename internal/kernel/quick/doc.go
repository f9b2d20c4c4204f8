// Package quick holds the tile kernels of a vector quicksort and merge for 32- and
// 64-bit numbers. It needs AVX2 or AVX-512; elsewhere radix sort and a scalar merge stand in.
//
// Keys are handled as words of the same bits, and are never rewritten: each
// routine ranks them as it reads them.
package quick

//go:generate go run -C ../../gen ./quick -pkg quick -out ../kernel/quick/vectors_amd64.s -stubs ../kernel/quick/vectors_amd64.go
