// FFTW, with measured plans. Measuring takes minutes, so its results are kept beside the harness.
#include <fftw3.h>

#include <filesystem>
#include <thread>

#include "harness.h"

std::string version() { return fftw_version; }

// A task is TYPE/LAYOUT/THREADS. The n numbers are one line, a square, or rows of 256.
#define TRANSFORM(X, type)                                                                                  \
  if (p.task.rfind(type, 0) == 0) {                                                                         \
    auto *src = p.array<X##_complex>(0), *dst = p.array<X##_complex>(1);                                    \
    X##_init_threads();                                                                                     \
    X##_plan_with_nthreads(has("/one") ? 1 : std::thread::hardware_concurrency());                          \
    const std::string wisdom = std::filesystem::read_symlink("/proc/self/exe").string() + "." type;         \
    X##_import_wisdom_from_filename(wisdom.c_str());                                                        \
    auto* spare = X##_alloc_complex(p.n); /* measuring overwrites the input */                              \
    X##_plan plan = X##_plan_many_dft(rank, shape, count, spare, nullptr, 1, p.n / count, dst, nullptr, 1,  \
                                      p.n / count, FFTW_FORWARD, FFTW_MEASURE);                             \
    X##_free(spare);                                                                                        \
    X##_export_wisdom_to_filename(wisdom.c_str());                                                          \
    return {[=](size_t) { X##_execute_dft(plan, src, dst); }};                                              \
  }

Task prepare(const Problem& p) {
  const auto has = [&](const char* word) { return p.task.find(word) != std::string::npos; };
  const int rank = has("/square") ? 2 : 1, count = has("/rows") ? p.n / 256 : 1;
  int side = p.n / count;
  while (rank == 2 && size_t(side) * side > p.n) side /= 2;
  const int shape[] = {side, side};
  TRANSFORM(fftwf, "complex64")
  TRANSFORM(fftw, "complex128")
  return {};
}
