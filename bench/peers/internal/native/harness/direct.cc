// UMFPACK, SuperLU or MUMPS, with its default settings, from the analysis of a square matrix to a solution.
// The task is "real" or "complex", and then "/symmetric" if the matrix equals its transpose.
#include <algorithm>
#include <complex>

#include "harness.h"

using Complex = std::complex<double>;

// A System is the shared arrays: a matrix by columns, and x, which starts as the right-hand side.
template <class T>
struct System {
  static constexpr bool real = sizeof(T) == sizeof(double);
  int n;
  bool symmetric;
  std::vector<int> offsets, rows;
  T *values, *x;

  explicit System(const Problem& p)
      : n(p.n),
        symmetric(p.task.find("/symmetric") != std::string::npos),
        offsets(p.array<int64_t>(0), p.array<int64_t>(0) + p.n + 1),
        rows(p.array<int64_t>(1), p.array<int64_t>(1) + offsets.back()),
        values(p.array<T>(2)),
        x(p.array<T>(3)) {}
};

// Each library's solve returns the number of entries in its factors.

#if defined(WITH_UMFPACK)
#include <umfpack.h>

std::string version() { return "UMFPACK " + dotted(UMFPACK_MAIN_VERSION, UMFPACK_SUB_VERSION, UMFPACK_SUBSUB_VERSION); }

template <class T>
int64_t solve(System<T>& s) {
  const std::vector<T> rhs(s.x, s.x + s.n);
  const int *offsets = s.offsets.data(), *rows = s.rows.data();
  const double *a = reinterpret_cast<double*>(s.values), *b = reinterpret_cast<const double*>(rhs.data());
  double *x = reinterpret_cast<double*>(s.x), info[UMFPACK_INFO];
  void *symbolic, *numeric;
  if (s.real) {
    umfpack_di_symbolic(s.n, s.n, offsets, rows, a, &symbolic, nullptr, info);
    umfpack_di_numeric(offsets, rows, a, symbolic, &numeric, nullptr, info);
    umfpack_di_solve(UMFPACK_A, offsets, rows, a, x, b, numeric, nullptr, nullptr);
    umfpack_di_free_symbolic(&symbolic), umfpack_di_free_numeric(&numeric);
  } else {
    umfpack_zi_symbolic(s.n, s.n, offsets, rows, a, nullptr, &symbolic, nullptr, info);
    umfpack_zi_numeric(offsets, rows, a, nullptr, symbolic, &numeric, nullptr, info);
    umfpack_zi_solve(UMFPACK_A, offsets, rows, a, nullptr, x, nullptr, b, nullptr, numeric, nullptr, nullptr);
    umfpack_zi_free_symbolic(&symbolic), umfpack_zi_free_numeric(&numeric);
  }
  return info[UMFPACK_LNZ] + info[UMFPACK_UNZ] - s.n;
}

#elif defined(WITH_SUPERLU)
#include <slu_ddefs.h>
#include <slu_zdefs.h>

std::string version() { return "SuperLU " + dotted(SUPERLU_MAJOR_VERSION, SUPERLU_MINOR_VERSION, SUPERLU_PATCH_VERSION); }

template <class T>
int64_t solve(System<T>& s) {
  const int entries = s.rows.size();
  NCformat columns{entries, s.values, s.rows.data(), s.offsets.data()};
  DNformat vector{s.n, s.x};
  const Dtype_t type = s.real ? SLU_D : SLU_Z;
  SuperMatrix a{SLU_NC, type, SLU_GE, s.n, s.n, &columns}, b{SLU_DN, type, SLU_GE, s.n, 1, &vector}, l, u;
  std::vector<int> column_order(s.n), row_order(s.n);
  superlu_options_t options;
  SuperLUStat_t statistics;
  int status;
  set_default_options(&options);
  StatInit(&statistics);
  (s.real ? dgssv : zgssv)(&options, &a, column_order.data(), row_order.data(), &l, &u, &b, &statistics, &status);
  if (status != 0) fail("there is no solution");
  const int64_t size = int64_t{static_cast<SCformat*>(l.Store)->nnz} + static_cast<NCformat*>(u.Store)->nnz - s.n;
  Destroy_SuperNode_Matrix(&l), Destroy_CompCol_Matrix(&u), StatFree(&statistics);
  return size;
}

#else
#include <dmumps_c.h>
#include <zmumps_c.h>

std::string version() { return "MUMPS " MUMPS_VERSION ", sequential"; }

template <class T, class State>
int64_t solve_with(System<T>& s, void (*run)(State*)) {
  constexpr int start = -1, finish = -2, analyze = 1, factor_and_solve = 5, whole_world = -987654;
  std::vector<int> i, j;
  std::vector<T> values;
  for (int column = 0; column < s.n; column++) {
    for (int k = s.offsets[column]; k < s.offsets[column + 1]; k++) {
      if (s.symmetric && s.rows[k] < column) continue;
      i.push_back(s.rows[k] + 1), j.push_back(column + 1), values.push_back(s.values[k]);
    }
  }
  State m{};
  const auto job = [&](int which) { m.job = which, run(&m); };
  m.par = 1, m.sym = s.symmetric ? 2 : 0, m.comm_fortran = whole_world;
  job(start);
  std::fill_n(m.icntl, 4, 0);  // print nothing
  m.n = s.n, m.nnz = values.size(), m.irn = i.data(), m.jcn = j.data();
  m.a = reinterpret_cast<decltype(m.a)>(values.data()), m.rhs = reinterpret_cast<decltype(m.rhs)>(s.x);
  m.icntl[13] = 200;  // percent of room for delayed pivots; by default it gives up on a saddle point
  job(analyze), job(factor_and_solve);
  if (m.infog[0] < 0) fail("MUMPS gives error " + std::to_string(m.infog[0]));
  const int64_t size = m.infog[28];
  job(finish);
  return size;
}

int64_t solve(System<double>& s) { return solve_with(s, dmumps_c); }
int64_t solve(System<Complex>& s) { return solve_with(s, zmumps_c); }
#endif

template <class T>
Task solving(const Problem& p) {
  static System<T> s(p);
  return {[entries = p.array<int64_t>(4)](size_t) { *entries = solve(s); }};
}

Task prepare(const Problem& p) { return p.task.rfind("real", 0) == 0 ? solving<double>(p) : solving<Complex>(p); }
