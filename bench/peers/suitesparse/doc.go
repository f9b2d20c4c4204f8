// Command suitesparse times the sparse solvers beside CHOLMOD, KLU and SPQR, in
// one process. It needs cgo and Debian's libsuitesparse-dev and libopenblas-dev.
//
//	OMP_THREAD_LIMIT=1 go run -tags suitesparse . [-run REGEXP] [FILE.mtx ...]
//
// It takes generated Laplacians and the files named, as they are and shuffled,
// and prints each side's median time and entries. REGEXP selects by task/matrix.
package main
