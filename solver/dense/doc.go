// Package dense multiplies, factors and solves dense matrices of float32 or
// float64, in parallel.
//
//	one call        Solve, SolveMixed, LeastSquares
//	factors         Cholesky, LU, QR, PivotedQR, BunchKaufman
//	spectra         SVD, FullSVD, SingularValues, Eigen, Eigenvalues, GeneralizedEigen
//	many small      SolveBatchLU, SolveBatchCholesky, SolveBatchQR, SolveBatchTridiagonal
//	products        Mul, MulAdd, MulVec, RankK, SolveTriangularInPlace, Transpose
//	gonum           FromGonum, ToGonum, and package solver/blas
//
// A function leaves its inputs unchanged and keeps no reference to them, unless
// its name ends in InPlace. One for symmetric matrices reads only the upper
// triangle. A result has the same bits under every policy and worker count.
//
// A bad shape gives an error that wraps [policy.ErrInvalid]. Other failures wrap
// an error of package solver, in a [solver.ColumnError] where there is a column.
// Factorizations stop when the policy's context is cancelled, and report to
// [solver.WithProgress]. Costs are counted in floating-point operations.
package dense
