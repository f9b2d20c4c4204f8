// Times Thrust on the work of BenchmarkGPUSort, and CUB on its segments.
//
//	nvcc -O3 -std=c++17 -arch=native --extended-lambda -o sort sort.cu && ./sort
#include <thrust/binary_search.h>
#include <thrust/inner_product.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>

#include <cub/device/device_segmented_sort.cuh>

#include "harness.cuh"

// Aligned, so that Thrust too moves one with a single instruction.
struct alignas(16) Point {
  int x, y;
  int64_t id;
};

struct ByDistance {
  __device__ bool operator()(const Point& a, const Point& b) const { return a.x * a.x + a.y * a.y < b.x * b.x + b.y * b.y; }
};

struct ByX {
  __device__ bool operator()(const Point& a, const Point& b) const { return a.x < b.x; }
};

int main() {
  constexpr int n = 1 << 26;
  const Benchmark b{"GPUSort", "thrust", n};
  auto given = input<Point>(n, [] __device__(int i) -> Point { return {int(splitMix(i) & 0x7FFF), int(u32(splitMix(i)) >> 17), i}; });
  auto words = input<u32>(n, [] __device__(int i) -> u32 { return (splitMix(i) >> 32) % n; });
  auto points = allocate<Point>(n);
  auto keys = allocate<u32>(n), out = allocate<u32>(n), out2 = allocate<u32>(n);
  CachingAllocator scratch;
  const auto p = thrust::cuda::par(scratch);
  const auto copyPoints = [&] { must(cudaMemcpy(points, given, n * sizeof(Point), cudaMemcpyDeviceToDevice)); };
  const auto copyWords = [&] { must(cudaMemcpy(keys, words, n * sizeof(u32), cudaMemcpyDeviceToDevice)); };
  printf("thrust: %d\n", THRUST_VERSION);

  b.measure("func", copyPoints, [&] { thrust::stable_sort(p, points, points + n, ByDistance{}); });
  b.measure("func-by-field", copyPoints, [&] { thrust::stable_sort(p, points, points + n, ByX{}); });
  b.measure("pairsfunc", copyPoints, [&] { thrust::stable_sort_by_key(p, points, points + n, out, ByDistance{}); });
  b.measure("pairs-16-byte-values", copyWords, [&] { thrust::stable_sort_by_key(p, keys, keys + n, points); });
  b.eachSegmenting("segments", [&](const std::string& work, const i64* offsets, int segments) {
    MEASURE_CUB(b, work, DeviceSegmentedSort::SortKeys, words, keys, n, segments, offsets, offsets + 1);
  });

  copyWords();
  for (int lo : {0, n / 2}) {
    thrust::stable_sort(p, given + lo, given + lo + n / 2, ByDistance{});
    thrust::sort(p, keys + lo, keys + lo + n / 2);
  }
  u32 *const second = keys + n / 2, *const end = keys + n;
  // A checked row first makes sure of the order, as godpp does. This way is many times quicker than is_sorted.
  const auto alsoChecked = [&](const std::string& work, auto call) {
    b.measure(work, call);
    b.measure(work + "-checked", [&] {
      if (thrust::inner_product(p, keys, end - 1, keys + 1, 0, cuda::std::plus<int>(), cuda::std::greater<u32>()) > 1) abort();  // one where the inputs meet
      call();
    });
  };
  b.measure("mergefunc", [&] { thrust::merge(p, given, given + n / 2, given + n / 2, given + n, points, ByDistance{}); });
  alsoChecked("merge", [&] { thrust::merge(p, keys, second, second, end, out); });
  alsoChecked("mergepairs", [&] { thrust::merge_by_key(p, keys, second, second, end, words, words + n / 2, out, out2); });
  alsoChecked("union", [&] { thrust::set_union(p, keys, second, second, end, out); });
  alsoChecked("intersection", [&] { thrust::set_intersection(p, keys, second, second, end, out); });
  alsoChecked("difference", [&] { thrust::set_difference(p, keys, second, second, end, out); });
  alsoChecked("symmetric-difference", [&] { thrust::set_symmetric_difference(p, keys, second, second, end, out); });
  b.measure("lowerbound", [&] { thrust::lower_bound(p, keys, second, words, words + n, out); });
  b.measure("issorted", [&] { thrust::is_sorted(p, keys, second); });
}
