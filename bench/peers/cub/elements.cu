// Times Thrust and CUB on the work of BenchmarkGPUElements, and prints in the format of go test -bench.
// Both sides go by the clock, wait for each call, and reuse their temporary memory.
//
//	nvcc -O3 -std=c++17 -arch=native --extended-lambda -o elements elements.cu && ./elements
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <thrust/adjacent_difference.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/random.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/shuffle.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <vector>

using u32 = uint32_t;
using u64 = uint64_t;
constexpr int n = 1 << 26, pieces = 1 << 10, run = 100, bins = 256, repeats = 11;
constexpr size_t arenaBytes = 256 << 20;

// An Arena hands out parts of one allocation, so that no call pays for cudaMalloc.
struct Arena {
  using value_type = char;
  char* memory;
  size_t used = 0;

  char* allocate(std::ptrdiff_t bytes) {
    char* const part = memory + used;
    if ((used += (bytes + 255) / 256 * 256) > arenaBytes) throw std::bad_alloc();
    return part;
  }
  void deallocate(char*, size_t) {}
} arena;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

__device__ u64 splitMix(u64 i) {
  u64 x = (i + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

template <class T, class F> T* make(int count, F element) {
  T* made;
  check(cudaMalloc(&made, count * sizeof(T)));
  thrust::tabulate(thrust::device, made, made + count, element);
  return made;
}

template <class F> void measure(const char* name, F call) {
  std::vector<double> ns(repeats + 1);
  for (double& t : ns) {
    arena.used = 0;
    const auto start = std::chrono::steady_clock::now();
    call();
    t = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(ns.begin() + 1, ns.end());  // the first warms up
  printf("BenchmarkGPUElements/work=%s/by=thrust %d %.0f ns/op\n", name, repeats, ns[1 + repeats / 2]);
}

int main() {
  check(cudaMalloc(&arena.memory, arenaBytes));
  const auto digit = [] __device__(int i) -> u32 { return splitMix(i) % 8; };
  const auto fraction = [] __device__(int i) -> float { return (splitMix(i) >> 40) / 16777216.f; };
  u32 *words = make<u32>(n, digit), *copied = make<u32>(n, digit), *out = make<u32>(n, digit);
  u32* runs = make<u32>(n, [] __device__(int i) -> u32 { return i / run; });
  float *floats = make<float>(n, fraction), *floatsOut = make<float>(n, fraction);
  bool* flags = make<bool>(n, [=] __device__(int i) -> bool { return words[i] % 2 == 0; });
  int *index = make<int>(n, [] __device__(int i) -> int { return u32(i) * 2654435761u % n; }), *ints = make<int>(n, digit), *total = make<int>(1, digit);
  float* edges = make<float>(bins + 1, [] __device__(int i) -> float { return float(i) * i / (bins * bins); });
  u32** dsts = make<u32*>(pieces, [=] __device__(int i) -> u32* { return out + i * (n / pieces); });
  u32** srcs = make<u32*>(pieces, [=] __device__(int i) -> u32* { return words + (pieces - 1 - i) * (n / pieces); });
  u32* sizes = make<u32>(pieces, [] __device__(int) -> u32 { return n / pieces * sizeof(u32); });
  printf("thrust: %d\n", THRUST_VERSION);

  const auto policy = thrust::cuda::par(arena);
  size_t room = arenaBytes;
  measure("reverse", [&] { thrust::reverse_copy(policy, words, words + n, out); });
  measure("reverse-in-place", [&] { thrust::reverse(policy, out, out + n); });
  measure("replace", [&] { thrust::replace_copy(policy, words, words + n, out, 3u, 9u); });
  measure("difference", [&] { thrust::adjacent_difference(policy, words, words + n, out); });
  measure("swap", [&] { thrust::swap_ranges(policy, floatsOut, floatsOut + n, floats); });
  measure("count", [&] { thrust::count(policy, words, words + n, 3u); });
  measure("find", [&] { thrust::find(policy, words, words + n, 9u); });
  measure("equal", [&] { thrust::equal(policy, words, words + n, copied); });
  measure("minmax", [&] { thrust::minmax_element(policy, floats, floats + n); });
  measure("sum-as", [&] { thrust::reduce(policy, words, words + n, u64(0)); });
  measure("remove", [&] { thrust::remove_copy(policy, words, words + n, out, 3u); });
  measure("remove-flagged", [&] { thrust::remove_copy_if(policy, words, words + n, flags, out, [] __host__ __device__(bool drop) { return drop; }); });
  measure("encode", [&] {
    int count;
    check(cub::DeviceRunLengthEncode::Encode(arena.memory, room, runs, out, ints, total, n));
    check(cudaMemcpy(&count, total, sizeof count, cudaMemcpyDeviceToHost));
  });
  measure("gather-if", [&] { thrust::gather_if(policy, index, index + n, flags, words, out); });
  measure("scatter-if", [&] { thrust::scatter_if(policy, words, words + n, index, flags, out); });
  measure("copy-batch", [&] {
    check(cub::DeviceMemcpy::Batched(arena.memory, room, srcs, dsts, sizes, pieces));
    check(cudaDeviceSynchronize());
  });
  measure("histogram-edges", [&] {
    check(cub::DeviceHistogram::HistogramRange(arena.memory, room, floats, ints, bins + 1, edges, n));
    check(cudaDeviceSynchronize());
  });
  measure("shuffle", [&] { thrust::shuffle_copy(policy, words, words + n, out, thrust::default_random_engine(1)); });
}
