// Times Thrust on the work of BenchmarkGPUCompiled, and prints in the format of go test -bench.
// Both sides go by the clock, wait for each call, and reuse their temporary memory.
//
//	nvcc -O3 -std=c++17 -arch=native --extended-lambda -o thrust thrust.cu && ./thrust
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/scan.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <vector>

using u32 = uint32_t;
using u64 = uint64_t;
constexpr int most = 1 << 28, repeats = 21;

struct Affine {
  float scale, shift;
};

// An Arena hands out parts of one allocation, so that no call pays for cudaMalloc.
struct Arena {
  using value_type = char;
  thrust::device_vector<char> memory = thrust::device_vector<char>(64 << 20);
  size_t used = 0;

  char* allocate(std::ptrdiff_t bytes) {
    char* const part = memory.data().get() + used;
    if ((used += (bytes + 255) / 256 * 256) > memory.size()) throw std::bad_alloc();
    return part;
  }
  void deallocate(char*, size_t) {}
};

__device__ u64 splitMix(u64 i) {
  u64 x = (i + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

template <class F> void measure(const char* name, int n, Arena& arena, F call) {
  std::vector<double> ns(repeats + 1);
  for (double& t : ns) {
    arena.used = 0;
    const auto start = std::chrono::steady_clock::now();
    call();
    t = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(ns.begin() + 1, ns.end());  // the first warms up
  printf("BenchmarkGPUCompiled/work=%s/n=%dM/by=thrust %d %.0f ns/op\n", name, n >> 20, repeats, ns[1 + repeats / 2]);
}

int main() {
  thrust::device_vector<u32> wordMemory(most), keptMemory(most);
  thrust::device_vector<float> xMemory(most), yMemory(most);
  thrust::device_vector<Affine> mapMemory(most), scannedMemory(most);
  u32 *words = wordMemory.data().get(), *kept = keptMemory.data().get();
  float *x = xMemory.data().get(), *y = yMemory.data().get(), a = 2;
  Affine *maps = mapMemory.data().get(), *scanned = scannedMemory.data().get();
  thrust::tabulate(thrust::device, words, words + most, [] __device__(int i) -> u32 { return splitMix(i); });
  thrust::tabulate(thrust::device, x, x + most, [] __device__(int i) -> float { return (splitMix(i) >> 40) / 16777216.f; });
  thrust::tabulate(thrust::device, maps, maps + most, [=] __device__(int i) -> Affine { return {x[i], 1 - x[i]}; });
  printf("thrust: %d\n", THRUST_VERSION);

  Arena arena;
  const auto policy = thrust::cuda::par(arena);
  const auto saxpy = [=] __host__ __device__(int i) { y[i] += a * x[i]; };
  const auto odd = [] __host__ __device__(u32 w) { return (w & 1) == 1; };
  const auto square = [] __host__ __device__(float v) { return v * v; };
  const auto compose = [] __host__ __device__(Affine f, Affine g) { return Affine{f.scale * g.scale, f.shift * g.scale + g.shift}; };
  for (int n : {1 << 26, most}) {
    measure("foreach", n, arena, [&] { thrust::for_each_n(policy, thrust::counting_iterator<int>(0), n, saxpy); });
    measure("count", n, arena, [&] { thrust::count_if(policy, words, words + n, odd); });
    measure("filter", n, arena, [&] { thrust::copy_if(policy, words, words + n, kept, odd); });
    measure("scan-struct", n, arena, [&] { thrust::inclusive_scan(policy, maps, maps + n, scanned, compose); });
    measure("transform", n, arena, [&] { thrust::transform(policy, x, x + n, y, square); });
    measure("transform-reduce", n, arena, [&] { thrust::transform_reduce(policy, x, x + n, square, 0.f, cuda::std::plus<float>()); });
  }
}
