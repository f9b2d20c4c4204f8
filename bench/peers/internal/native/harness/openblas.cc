// OpenBLAS. LAPACK gets its matrix by columns and its workspace, outside the timing.
#include <cblas.h>

#include <algorithm>
#include <complex>

#include "harness.h"

// The trailing lengths are those of Fortran's strings.
extern "C" {
using Int = const int*;
using Text = const char*;
void dpotrf_(Text, Int, double*, Int, int*, size_t);
void dpotrs_(Text, Int, Int, double*, Int, double*, Int, int*, size_t);
void dgetrf_(Int, Int, double*, Int, int*, int*);
void dgetrs_(Text, Int, Int, double*, Int, int*, double*, Int, int*, size_t);
void zgetrf_(Int, Int, void*, Int, int*, int*);
void zgetrs_(Text, Int, Int, void*, Int, int*, void*, Int, int*, size_t);
void dgeqrf_(Int, Int, double*, Int, double*, double*, Int, int*);
void dormqr_(Text, Text, Int, Int, Int, double*, Int, double*, double*, Int, double*, Int, int*, size_t, size_t);
void dsytrf_(Text, Int, double*, Int, int*, double*, Int, int*, size_t);
void dsytrs_(Text, Int, Int, double*, Int, int*, double*, Int, int*, size_t);
void dsyevd_(Text, Text, Int, double*, Int, double*, double*, Int, int*, Int, int*, size_t, size_t);
void dgeev_(Text, Text, Int, double*, Int, double*, double*, double*, Int, double*, Int, double*, Int, int*, size_t, size_t);
void dgesdd_(Text, Int, Int, double*, Int, double*, double*, Int, double*, Int, double*, Int, int*, int*, size_t);
}

std::string version() { return std::string(openblas_get_config()) + ", kernels " + openblas_get_corename(); }

template <class T>
void transpose(T* a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < i; j++) std::swap(a[i * n + j], a[j * n + i]);
  }
}

template <class T, class Gemm>
Task multiply(const Problem& p, Gemm gemm) {
  return {[=, n = int(p.n), a = p.array<T>(0), b = p.array<T>(1), c = p.array<T>(2)](size_t) {
    gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
  }};
}

template <class T, class Gemm>
Task multiply_complex(const Problem& p, Gemm gemm) {
  return {[=, n = int(p.n), a = p.array<T>(0), b = p.array<T>(1), c = p.array<T>(2), one = T(1), zero = T(0)](size_t) {
    gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, &one, a, n, b, n, &zero, c, n);
  }};
}

Task complex_lu(const Problem& p) {
  static const int n = p.n, one = 1;
  static auto *a = p.array<std::complex<double>>(0), *x = p.array<std::complex<double>>(1);
  static std::vector<int> pivots(n);
  static int info;
  return {[](size_t) { zgetrf_(&n, &n, a, &n, pivots.data(), &info); }, [] { transpose(a, n); },
          [] { zgetrs_("N", &n, &one, a, &n, pivots.data(), x, &n, &info, 1); }};
}

// A factorization overwrites a, and afterwards solves in x, so that it can be checked.
// A decomposition leaves its values in x and its vectors in u and v, by rows.
Task lapack(const Problem& p) {
  static const int n = p.n, one = 1, reals = 5 * n * n + 256 * n, integers = 8 * n + 8;
  static double *a = p.array<double>(0), *x = p.array<double>(1);
  static std::vector<double> work_store(reals), tau_store(n);
  static std::vector<int> pivot_store(integers);
  static double *work = work_store.data(), *tau = tau_store.data();
  static int *pivots = pivot_store.data(), info;
  const auto by_columns = [] { transpose(a, n); };

  if (p.task == "cholesky") {
    return {[](size_t) { dpotrf_("L", &n, a, &n, &info, 1); }, [] {},
            [] { dpotrs_("L", &n, &one, a, &n, x, &n, &info, 1); }};
  }
  if (p.task == "bunch-kaufman") {
    return {[](size_t) { dsytrf_("L", &n, a, &n, pivots, work, &reals, &info, 1); }, [] {},
            [] { dsytrs_("L", &n, &one, a, &n, pivots, x, &n, &info, 1); }};
  }
  if (p.task == "lu") {
    return {[](size_t) { dgetrf_(&n, &n, a, &n, pivots, &info); }, by_columns,
            [] { dgetrs_("N", &n, &one, a, &n, pivots, x, &n, &info, 1); }};
  }
  if (p.task == "qr") {
    return {[](size_t) { dgeqrf_(&n, &n, a, &n, tau, work, &reals, &info); }, by_columns, [] {
              dormqr_("L", "T", &n, &one, &n, a, &n, tau, x, &n, work, &reals, &info, 1, 1);
              cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, n, a, n, x, 1);
            }};
  }
  if (p.task == "eigen/unsymmetric") {  // whose values and vectors are complex
    static std::vector<double> re(n), im(n), packed(n * n);
    static double* vectors = p.array<double>(2);
    return {[](size_t) { dgeev_("N", "V", &n, a, &n, re.data(), im.data(), nullptr, &one, packed.data(), &n, work, &reals, &info, 1, 1); },
            by_columns, [] {
              for (int j = 0; j < n; j++) {
                const int first = j - (im[j] < 0);  // of a pair
                x[2 * j] = re[j];
                x[2 * j + 1] = im[j];
                for (int i = 0; i < n; i++) {
                  vectors[2 * (i * n + j)] = packed[first * n + i];
                  vectors[2 * (i * n + j) + 1] = im[j] == 0 ? 0 : (first == j ? 1 : -1) * packed[(first + 1) * n + i];
                }
              }
            }};
  }
  static double *u = p.array<double>(2), *v = p.array<double>(3);
  if (p.task == "eigen") {
    return {[](size_t) { dsyevd_("V", "L", &n, a, &n, x, work, &reals, pivots, &integers, &info, 1, 1); }, [] {}, [] {
              transpose(a, n);
              std::copy_n(a, n * n, u);
              std::copy_n(a, n * n, v);
            }};
  }
  if (p.task == "svd") {
    return {[](size_t) { dgesdd_("S", &n, &n, a, &n, x, u, &n, v, &n, work, &reals, pivots, &info, 1); }, by_columns,
            [] { transpose(u, n); }};
  }
  return {};
}

Task prepare(const Problem& p) {
  if (p.task == "multiply/float32") return multiply<float>(p, cblas_sgemm);
  if (p.task == "multiply/float64") return multiply<double>(p, cblas_dgemm);
  if (p.task == "multiply/complex64") return multiply_complex<std::complex<float>>(p, cblas_cgemm);
  if (p.task == "multiply/complex128") return multiply_complex<std::complex<double>>(p, cblas_zgemm);
  if (p.task == "lu/complex128") return complex_lu(p);
  return lapack(p);
}
