// CHOLMOD, KLU and SPQR, with their default settings, on a square or tall matrix by columns.
#include <cblas.h>
#include <cholmod.h>
#include <klu.h>

#include <SuiteSparseQR.hpp>
#include <algorithm>

#include "harness.h"

std::string version() {
  return "SuiteSparse " + dotted(SUITESPARSE_MAIN_VERSION, SUITESPARSE_SUB_VERSION, SUITESPARSE_SUBSUB_VERSION) +
         " on OpenBLAS, kernels " + openblas_get_corename();
}

// A System is the shared arrays in CHOLMOD's form, with indices of type I. x starts as the right-hand side.
template <class I>
struct System {
  std::vector<I> offsets, rows;
  cholmod_sparse a{};
  cholmod_dense x{};

  System(const Problem& p, bool symmetric)
      : offsets(p.array<int64_t>(0), p.array<int64_t>(0) + p.n + 1),
        rows(p.array<int64_t>(1), p.array<int64_t>(1) + offsets.back()) {
    a.nrow = x.nrow = x.nzmax = x.d = *p.array<int64_t>(4);
    a.ncol = p.n;
    a.nzmax = rows.size();
    a.p = offsets.data();
    a.i = rows.data();
    a.x = p.array<double>(2);
    a.stype = symmetric;
    a.itype = sizeof(I) == 4 ? CHOLMOD_INT : CHOLMOD_LONG;
    a.xtype = x.xtype = CHOLMOD_REAL;
    a.dtype = x.dtype = CHOLMOD_DOUBLE;
    a.sorted = a.packed = true;
    x.ncol = 1;
    x.x = p.array<double>(3);
  }

  void keep(const cholmod_dense* solution) {
    if (!solution) fail("there is no solution");
    std::copy_n(static_cast<double*>(solution->x), a.ncol, static_cast<double*>(x.x));
  }
};

// Each task leaves the number of entries in its factor here.
int64_t* entries;

Task analysis(const Problem& p, int ordering) {
  static System<int> s(p, true);
  static cholmod_common common;
  static cholmod_factor* l;
  cholmod_start(&common);
  common.nmethods = 1;
  common.method[0].ordering = ordering;
  return {[](size_t) { l = cholmod_analyze(&s.a, &common), *entries = common.lnz; }, [] { cholmod_free_factor(&l, &common); }};
}

Task cholesky(const Problem& p, bool analyzed) {
  static System<int> s(p, true);
  static cholmod_common common;
  static cholmod_factor* l;
  cholmod_start(&common);
  if (analyzed) l = cholmod_analyze(&s.a, &common);
  const auto call = [=](size_t) {
    if (!analyzed) l = cholmod_analyze(&s.a, &common);
    cholmod_factorize(&s.a, l, &common);
    cholmod_dense* solution = cholmod_solve(CHOLMOD_A, l, &s.x, &common);
    s.keep(solution);
    cholmod_free_dense(&solution, &common);
    *entries = common.lnz;
  };
  return {call, [=] { if (!analyzed) cholmod_free_factor(&l, &common); }};
}

Task lu(const Problem& p, bool again) {
  static System<int> s(p, false);
  static klu_common common;
  static klu_symbolic* symbolic;
  static klu_numeric* numeric;
  static int n = p.n, *offsets = s.offsets.data(), *rows = s.rows.data();
  static double *values = p.array<double>(2), *x = p.array<double>(3);
  const auto factor = [] {
    symbolic = klu_analyze(n, offsets, rows, &common);
    numeric = klu_factor(offsets, rows, values, symbolic, &common);
  };
  const auto solve = [] {
    if (!klu_solve(symbolic, numeric, n, 1, x, &common)) fail("there is no solution");
    *entries = int64_t{numeric->lnz} + numeric->unz - n + numeric->nzoff;
  };
  klu_defaults(&common);
  if (again) {
    factor();
    return {[=](size_t) { klu_refactor(offsets, rows, values, symbolic, numeric, &common), solve(); }};
  }
  return {[=](size_t) { factor(), solve(); }, [] { klu_free_numeric(&numeric, &common), klu_free_symbolic(&symbolic, &common); }};
}

Task qr(const Problem& p) {
  static System<int64_t> s(p, false);
  static cholmod_common common;
  cholmod_l_start(&common);
  return {[](size_t) {
    cholmod_dense* solution = SuiteSparseQR<double>(&s.a, &s.x, &common);
    s.keep(solution);
    cholmod_l_free_dense(&solution, &common);
    *entries = common.SPQR_istat[0];
  }};
}

Task prepare(const Problem& p) {
  entries = p.array<int64_t>(5);
  if (p.task == "amd" || p.task == "dissection") return analysis(p, p.task == "amd" ? CHOLMOD_AMD : CHOLMOD_METIS);
  if (p.task == "cholesky" || p.task == "cholesky-analyzed") return cholesky(p, p.task != "cholesky");
  if (p.task == "lu" || p.task == "refactor") return lu(p, p.task != "lu");
  if (p.task == "qr") return qr(p);
  return {};
}
