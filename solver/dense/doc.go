// Package dense multiplies, factors and solves dense matrices of float32,
// float64, complex64 or complex128, in parallel.
//
//	one call        Solve, SolveMixed, LeastSquares
//	factors         Cholesky, LU, QR, PivotedQR, BunchKaufman
//	spectra         SVD, FullSVD, SingularValues, TruncatedSVD, Eigen, Eigenvalues, GeneralizedEigen
//	unsymmetric     UnsymmetricEigen, UnsymmetricEigenvalues, TwoSidedEigen, Schur
//	many small      SolveBatchLU, SolveBatchCholesky, SolveBatchQR, SolveBatchTridiagonal
//	products        Mul, MulAdd, MulVec, MulVecAdd, RankK, SolveTriangularInPlace, Transpose
//	conjugates      MulAddConjugate, MulVecAddConjugate, ConjugateTranspose
//	gonum           FromGonum, ToGonum, and packages solver/blas and solver/lapack
//
// A function leaves its inputs unchanged and keeps no reference to them, unless
// its name ends in InPlace. One for symmetric matrices works from the upper
// triangle, and gives [policy.ErrInvalid] unless the lower is zero or its mirror.
// Where rounding has set the two apart, it takes their mean.
// Factors are safe for concurrent use, but for Refactor. On one
// instruction set, a result has the same bits under every CPU policy and worker
// count. What a GPU cannot run gives an error that wraps [errors.ErrUnsupported].
//
// A complex matrix must be Hermitian where a real one must be symmetric. Eigenvalues
// and singular values come as complex numbers with no imaginary part. BunchKaufman,
// SolveMixed, TruncatedSVD, the unsymmetric eigenproblem, the batches and a GPU take real matrices only.
//
// A bad shape gives an error that wraps [policy.ErrInvalid], and nothing is
// written. Other failures wrap an error of package solver, in a
// [solver.ColumnError] where there is a column, and leave outputs unspecified.
// Except in a product, a NaN or infinity in an input, or overflow in a result,
// gives [solver.ErrNotFinite]. Every call stops when the policy's context is
// cancelled, and factorizations report to [solver.WithProgress].
//
// Costs count floating-point operations, for a matrix of m×n or of order n.
// A complex matrix takes four times as many.
package dense
