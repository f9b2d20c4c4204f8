// Times Thrust on the work of BenchmarkGPUSort, and prints in the format of go test -bench.
// Its scratch memory is kept from call to call, as godpp's is.
//
//	nvcc -O3 -std=c++17 -arch=native -o sort sort.cu && ./sort
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_segmented_sort.cuh>
#include <map>
#include <vector>

using u32 = uint32_t;
using u64 = uint64_t;
constexpr int n = 1 << 26, repeats = 11;

void must(cudaError_t err) {
  if (err == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(err));
  exit(1);
}

struct CachingAllocator {
  using value_type = char;
  std::multimap<size_t, char*> idle;

  char* allocate(size_t bytes) {
    char* p;
    if (auto found = idle.find(bytes); found != idle.end()) p = found->second, idle.erase(found);
    else must(cudaMalloc(&p, bytes));
    return p;
  }
  void deallocate(char* p, size_t bytes) { idle.emplace(bytes, p); }
};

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

__device__ u64 splitMix(u64 i) {
  u64 x = (i + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

__global__ void generate(Point* points, u32* words, int* offsets) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const u64 x = splitMix(i);
  points[i] = {int(x & 0x7FFF), int(u32(x) >> 17), i}, words[i] = (x >> 32) % n;
  if (i <= n / 32) offsets[i] = 32 * i;
}

template <class T> T* allocate(size_t count) {
  T* p;
  must(cudaMalloc(&p, count * sizeof(T)));
  return p;
}

template <class Prepare, class Work> void measure(const char* name, Prepare prepare, Work work) {
  std::vector<double> ns(repeats);
  for (double& t : ns) {
    prepare();
    must(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    work();
    must(cudaDeviceSynchronize());
    t = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(ns.begin(), ns.end());
  printf("BenchmarkGPUSort/work=%s/by=thrust %d %.0f ns/op\n", name, repeats, ns[repeats / 2]);
}

int main() {
  auto given = allocate<Point>(n), points = allocate<Point>(n);
  auto words = allocate<u32>(n), keys = allocate<u32>(n), out = allocate<u32>(n);
  auto offsets = allocate<int>(n / 32 + 1);
  generate<<<n / 256, 256>>>(given, words, offsets);
  CachingAllocator scratch;
  const auto p = thrust::cuda::par(scratch);
  const auto nothing = [] {};
  const auto copyPoints = [&] { must(cudaMemcpy(points, given, n * sizeof(Point), cudaMemcpyDeviceToDevice)); };
  const auto copyWords = [&] { must(cudaMemcpy(keys, words, n * sizeof(u32), cudaMemcpyDeviceToDevice)); };
  printf("thrust: %d\n", THRUST_VERSION);

  measure("func", copyPoints, [&] { thrust::stable_sort(p, points, points + n, ByDistance{}); });
  measure("func-by-field", copyPoints, [&] { thrust::stable_sort(p, points, points + n, ByX{}); });
  measure("pairsfunc", copyPoints, [&] { thrust::stable_sort_by_key(p, points, points + n, out, ByDistance{}); });
  measure("pairs-16-byte-values", copyWords, [&] { thrust::stable_sort_by_key(p, keys, keys + n, points); });
  measure("segments-of-32", nothing, [&] {
    size_t bytes = 0;
    must(cub::DeviceSegmentedSort::SortKeys(nullptr, bytes, words, keys, n, n / 32, offsets, offsets + 1));
    char* memory = scratch.allocate(bytes);
    must(cub::DeviceSegmentedSort::SortKeys(memory, bytes, words, keys, n, n / 32, offsets, offsets + 1));
    scratch.deallocate(memory, bytes);
  });

  copyWords();
  for (int lo : {0, n / 2}) {
    thrust::stable_sort(p, given + lo, given + lo + n / 2, ByDistance{});
    thrust::sort(p, keys + lo, keys + lo + n / 2);
  }
  u32 *const second = keys + n / 2, *const end = keys + n;
  measure("mergefunc", nothing, [&] { thrust::merge(p, given, given + n / 2, given + n / 2, given + n, points, ByDistance{}); });
  measure("merge", nothing, [&] { thrust::merge(p, keys, second, second, end, out); });
  measure("union", nothing, [&] { thrust::set_union(p, keys, second, second, end, out); });
  measure("intersection", nothing, [&] { thrust::set_intersection(p, keys, second, second, end, out); });
  measure("lowerbound", nothing, [&] { thrust::lower_bound(p, keys, second, words, words + n, out); });
  measure("issorted", nothing, [&] { thrust::is_sorted(p, keys, second); });
}
