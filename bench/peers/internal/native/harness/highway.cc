// Highway's vqsort and CopyIf, which use one thread.
#define HWY_WANT_AVX3_DL  // or Highway 1.0 refuses -march=native on a processor that has it
#include <hwy/highway.h>
// highway.h must come first.
#include <hwy/contrib/algo/copy-inl.h>
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include "harness.h"

namespace hn = hwy::HWY_NAMESPACE;

std::string version() {
  const int64_t targets = hwy::SupportedTargets();  // the lowest bit is the best
  return dotted(HWY_MAJOR, HWY_MINOR, HWY_PATCH) + "; vqsort may use up to " + hwy::TargetName(targets & -targets) +
         ", and CopyIf uses " + hwy::TargetName(HWY_STATIC_TARGET);
}

Task prepare(const Problem& p) {
  if (p.task == "keep-negative") {
    return {[n = p.n, src = p.array<int32_t>(0), dst = p.array<int32_t>(1), count = p.array<int64_t>(2)](size_t at) {
      const auto negative = [](auto d, auto v) HWY_ATTR { return hn::Lt(v, hn::Zero(d)); };
      *count = hn::CopyIf(hn::ScalableTag<int32_t>(), src + at, n, dst, negative) - dst;
    }};
  }
  static const hwy::Sorter sorter;
  const auto sort = [](auto* lo, auto* hi) { sorter(lo, hi - lo, hwy::SortAscending()); };
  return p.task == "sort/records" ? sorting<hwy::K64V64>(p, sort) : sorting_keys(p, sort);
}
