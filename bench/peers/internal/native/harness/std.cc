// The C++ standard library, under the execution policy that POLICY names.
#include <tbb/version.h>

#include <algorithm>
#include <execution>
#include <numeric>

#include "harness.h"

constexpr auto policy = std::execution::POLICY;

std::string version() {
  return "libstdc++ of g++ " + dotted(__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__) + ", oneTBB " + TBB_runtime_version();
}

template <class T>
Task sum(const Problem& p) {
  return {[n = p.n, src = p.array<T>(0), dst = p.array<T>(1)](size_t) { *dst = std::reduce(policy, src, src + n); }};
}

template <class T>
Task scan(const Problem& p) {
  return {[n = p.n, src = p.array<T>(0), dst = p.array<T>(1)](size_t) {
    std::inclusive_scan(policy, src, src + n, dst, std::plus<T>(), T(0));
  }};
}

Task on_int32(const Problem& p) {
  const size_t n = p.n;
  int32_t *src = p.array<int32_t>(0), *dst = p.array<int32_t>(1);
  if (p.task == "copy") return {[=](size_t) { std::copy(policy, src, src + n, dst); }};
  if (p.task == "merge") {
    return {[=](size_t at) { std::merge(policy, src + at, src + at + n / 2, src + at + n / 2, src + at + n, dst); }};
  }
  if (p.task == "keep-negative") {
    return {[=, count = p.array<int64_t>(2)](size_t at) {
      *count = std::copy_if(policy, src + at, src + at + n, dst, [](int32_t x) { return x < 0; }) - dst;
    }};
  }
  return {};
}

Task prepare(const Problem& p) {
  if (p.task == "sum/int32") return sum<int32_t>(p);
  if (p.task == "sum/float32") return sum<float>(p);
  if (p.task == "scan/int32") return scan<int32_t>(p);
  if (p.task == "scan/float32") return scan<float>(p);
  if (p.task == "sort/records") return sorting<Record>(p, [](auto* lo, auto* hi) { std::stable_sort(policy, lo, hi); });
  const Task sort = sorting_keys(p, [](auto* lo, auto* hi) { std::sort(policy, lo, hi); });
  return sort.call ? sort : on_int32(p);
}
