// Package sparse holds sparse matrices, and solves linear systems, least-squares
// and eigenvalue problems with them, in float32 and float64, and mostly in complex numbers too.
//
//	build       FromTriplets, Assembler, Wrap, FromDense, FromBlocks, Kronecker, or package mtx for files
//	arithmetic  MulVec, MulVecTransposed, MulDense, Add, Mul, Transpose, Permute, Slice, Submatrix
//	one call    Solve, LeastSquares, SolveWith
//	factor      Cholesky, LDL, LU, QR, each with an analysis to reuse; SolveTriangular
//	iterate     CG, MINRES, BiCGStab, GMRES, LSQR, with AMG, Jacobi, IC0, ILU0, ILUT
//	eigenvalues SymmetricEigenNear, EigenNear, CountEigenvalues, TruncatedSVD
//	order       Order, Match
//
// For many matrices of one pattern with little fill, such as a circuit's, package refactor is faster than LU.
//
// On one instruction set, a result has the same bits under every CPU policy and
// worker count. Only [MulVec] runs on a GPU; the rest give errors.ErrUnsupported.
// Solvers leave their inputs unchanged and keep no reference to their values, and
// factors and analyses are safe for concurrent use. Every phase stops when the
// policy's context is cancelled, and the analyses and factorizations report to a
// callback from [solver.WithProgress].
//
// A nil matrix, or a wrong shape or length, gives an error that wraps
// policy.ErrInvalid. A solver gives solver.ErrNotFinite for a NaN or an infinity in
// its input, or a solution that overflows. Calls that are said not to allocate
// borrow scratch memory, which a policy.Scratch can hold between them.
package sparse
