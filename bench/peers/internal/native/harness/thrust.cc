// Thrust, on the system that THRUST_DEVICE_SYSTEM names.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/merge.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/version.h>

#include "harness.h"

using thrust::device;

std::string version() { return dotted(THRUST_MAJOR_VERSION, THRUST_MINOR_VERSION, THRUST_SUBMINOR_VERSION); }

template <class T>
Task sum(const Problem& p) {
  return {[n = p.n, src = p.array<T>(0), dst = p.array<T>(1)](size_t) { *dst = thrust::reduce(device, src, src + n); }};
}

template <class T>
Task scan(const Problem& p) {
  return {[n = p.n, src = p.array<T>(0), dst = p.array<T>(1)](size_t) { thrust::inclusive_scan(device, src, src + n, dst); }};
}

struct Affine {
  float scale, shift;
};

Task scan_affine(const Problem& p) {
  return {[n = p.n, src = p.array<Affine>(0), dst = p.array<Affine>(1)](size_t) {
    thrust::inclusive_scan(device, src, src + n, dst, [](Affine f, Affine g) { return Affine{f.scale * g.scale, f.shift * g.scale + g.shift}; });
  }};
}

Task sort_pairs(const Problem& p) {
  return {[n = p.n, keys = p.array<uint32_t>(0), values = p.array<uint32_t>(1)](size_t at) {
    thrust::stable_sort_by_key(device, keys + at, keys + at + n, values + at);
  }};
}

Task on_int32(const Problem& p) {
  const size_t n = p.n;
  int32_t *src = p.array<int32_t>(0), *dst = p.array<int32_t>(1);
  if (p.task == "copy") return {[=](size_t) { thrust::copy(device, src, src + n, dst); }};
  if (p.task == "merge") {
    return {[=](size_t at) { thrust::merge(device, src + at, src + at + n / 2, src + at + n / 2, src + at + n, dst); }};
  }
  if (p.task == "segmented-scan") {
    return {[=, heads = p.array<uint8_t>(2)](size_t at) {
      thrust::inclusive_scan_by_key(device, heads + at, heads + at + n, src, dst, [](uint8_t, uint8_t head) { return !head; });
    }};
  }
  if (p.task == "scan-by-key") {
    return {[=, keys = p.array<int32_t>(2)](size_t at) { thrust::inclusive_scan_by_key(device, keys + at, keys + at + n, src, dst); }};
  }
  int64_t* count = p.array<int64_t>(2);
  if (p.task == "keep-negative") {
    return {[=](size_t at) { *count = thrust::copy_if(device, src + at, src + at + n, dst, [](int32_t x) { return x < 0; }) - dst; }};
  }
  if (p.task == "keep-flagged") {
    return {[=, flags = p.array<bool>(3)](size_t at) {
      *count = thrust::copy_if(device, src + at, src + at + n, flags + at, dst, [](bool flag) { return flag; }) - dst;
    }};
  }
  if (p.task == "reduce-by-key") {
    return {[=, keys = p.array<int32_t>(3), dst_keys = p.array<int32_t>(4)](size_t at) {
      *count = thrust::reduce_by_key(device, keys + at, keys + at + n, src, dst_keys, dst).second - dst;
    }};
  }
  return {};
}

Task prepare(const Problem& p) {
  if (p.task == "sum/int32") return sum<int32_t>(p);
  if (p.task == "sum/float32") return sum<float>(p);
  if (p.task == "scan/int32") return scan<int32_t>(p);
  if (p.task == "scan/float32") return scan<float>(p);
  if (p.task == "scan/affine") return scan_affine(p);
  if (p.task == "sort/pairs") return sort_pairs(p);
  if (p.task == "sort/records") return sorting<Record>(p, [](auto* lo, auto* hi) { thrust::stable_sort(device, lo, hi); });
  const Task sort = sorting_keys(p, [](auto* lo, auto* hi) { thrust::sort(device, lo, hi); });
  return sort.call ? sort : on_int32(p);
}
