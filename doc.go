// Package godpp is the map of a library of data-parallel algorithms on plain
// slices. It holds no code itself.
//
// Every call takes a policy, then its outputs, its inputs and its operator:
//
//	err := scan.Inclusive(policy.Par, dst, src, op.Sum[int32]())
//
// The algorithms:
//
//   - [github.com/godpp/godpp/vector]: for-each, transform, fill, gather, scatter, and memory on a device
//   - [github.com/godpp/godpp/scan]: running results, plain, segmented and by key
//   - [github.com/godpp/godpp/reduce]: sums, extremes, reduction by key and by segment, grouping, histograms
//   - [github.com/godpp/godpp/compact]: filter, split, expand, unique
//   - [github.com/godpp/godpp/sort]: sorts, selection, merges, searches, set operations
//   - [github.com/godpp/godpp/hashmap]: hash tables in bulk, and joins of unsorted keys
//   - [github.com/godpp/godpp/bitmap]: making, combining and counting bitmaps
//   - [github.com/godpp/godpp/suffix]: suffix arrays, and the transforms of a block-sorting compressor
//   - [github.com/godpp/godpp/fft]: Fourier transforms and convolution
//   - [github.com/godpp/godpp/solver/dense]: products, factorizations, SVD and eigenvalues
//   - [github.com/godpp/godpp/solver/blas]: those products as a BLAS for gonum
//   - [github.com/godpp/godpp/solver/lapack]: those factorizations as a LAPACK for gonum
//   - [github.com/godpp/godpp/solver/sparse]: sparse matrices, and direct and iterative solvers
//   - [github.com/godpp/godpp/solver/refactor]: many systems on one sparse pattern
//   - [github.com/godpp/godpp/solver/mtx]: Matrix Market files
//
// What they are built on:
//
//   - [github.com/godpp/godpp/policy]: who runs a call, and the schedules for writing your own algorithm
//   - [github.com/godpp/godpp/op]: associative operators
//   - [github.com/godpp/godpp/column]: bitmaps and packed strings in Arrow's layout
//   - [github.com/godpp/godpp/device]: a virtual GPU of goroutines
//   - [github.com/godpp/godpp/cuda]: a real GPU
//   - [github.com/godpp/godpp/cmd/godppgen]: compiles your own functions into the algorithms
//
// What holds for all of them:
//
//   - The answer has the same bits under every CPU policy and worker count.
//   - A bad argument gives an error that wraps policy.ErrInvalid, and nothing is written.
//   - A callback's panic reaches the caller as a *policy.PanicError.
//   - Calls are safe from many goroutines and from inside callbacks. When idle,
//     the library has no goroutines.
//
// The details and the exceptions are in docs/contract.md. The examples below go
// by task, as docs/guide.md does.
package godpp
