// libdivsufsort.
#include <divsufsort.h>

#include "harness.h"

std::string version() { return divsufsort_version(); }

Task prepare(const Problem& p) {
  return {[text = p.array<sauchar_t>(0), order = p.array<saidx_t>(1), n = p.n](size_t) { divsufsort(text, order, n); }};
}
