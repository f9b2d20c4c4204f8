// Times CUB 2.8 or later on the work of BenchmarkGPU, and prints in the format of go test -bench.
//
//	nvcc -O3 -std=c++17 -arch=native -o cub cub.cu && ./cub
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <vector>

using u32 = uint32_t;
using u64 = uint64_t;
constexpr int n = 1 << 28, repeats = 21;

void must(cudaError_t err) {
  if (err == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(err));
  exit(1);
}

template <class T> T* allocate(size_t count) {
  T* p;
  must(cudaMalloc(&p, count * sizeof(T)));
  return p;
}

__global__ void generate(u32* words, u64* longs, float* floats, u32* runs, bool* flags) {
  const u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x;
  u64 x = (i + 1) * 0x9E3779B97F4A7C15;  // SplitMix64
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  x ^= x >> 31;
  words[i] = x, longs[i] = x, floats[i] = (x >> 40) / 16777216.f, runs[i] = i / 100, flags[i] = u32(x) % 8 == 0;
}

__global__ void narrow(u64* longs) { longs[blockIdx.x * blockDim.x + threadIdx.x] >>= 32; }

// measure prints the median time of call(scratch, bytes), which follows CUB's convention.
template <class F> void measure(const char* name, F call) {
  size_t bytes = 0;
  must(call(nullptr, bytes));
  char* scratch = allocate<char>(bytes + 1);
  cudaEvent_t start, stop;
  must(cudaEventCreate(&start));
  must(cudaEventCreate(&stop));
  std::vector<float> ms(repeats);
  for (float& t : ms) {
    must(cudaEventRecord(start));
    must(call(scratch, bytes));
    must(cudaEventRecord(stop));
    must(cudaEventSynchronize(stop));
    must(cudaEventElapsedTime(&t, start, stop));
  }
  std::sort(ms.begin(), ms.end());
  printf("BenchmarkGPU/work=%s/by=cub %d %.0f ns/op\n", name, repeats, ms[repeats / 2] * 1e6);
  must(cudaFree(scratch));
}

#define MEASURE(name, function, ...) measure(name, [&](void* p, size_t& bytes) { return cub::function(p, bytes, __VA_ARGS__); })

int main() {
  auto words = allocate<u32>(n), runs = allocate<u32>(n), out = allocate<u32>(n), out2 = allocate<u32>(n);
  auto longs = allocate<u64>(n), longsOut = allocate<u64>(n);
  auto floats = allocate<float>(n), floatsOut = allocate<float>(n);
  auto flags = allocate<bool>(n);
  auto count = allocate<int>(1);
  generate<<<n / 256, 256>>>(words, longs, floats, runs, flags);
  must(cudaDeviceSynchronize());
  printf("cub: %d\n", CUB_VERSION);

  measure("copy", [&](void*, size_t&) { return cudaMemcpyAsync(out, words, n * sizeof(u32), cudaMemcpyDeviceToDevice); });
  MEASURE("sum-uint32", DeviceReduce::Sum, words, out, n);
  MEASURE("sum-float32", DeviceReduce::Sum, floats, floatsOut, n);
  MEASURE("scan-uint32", DeviceScan::InclusiveSum, words, out, n);
  MEASURE("scan-float32", DeviceScan::InclusiveSum, floats, floatsOut, n);
  MEASURE("scanbykey-uint32", DeviceScan::InclusiveSumByKey, runs, words, out, n);
  MEASURE("scanbykey-float32", DeviceScan::InclusiveSumByKey, runs, floats, floatsOut, n);
  MEASURE("flagged-uint32", DeviceSelect::Flagged, words, flags, out, count, n);
  MEASURE("reducebykey-uint32", DeviceReduce::ReduceByKey, runs, out2, words, out, count, cuda::std::plus<>{}, n);
  MEASURE("reducebykey-float32", DeviceReduce::ReduceByKey, runs, out2, floats, floatsOut, count, cuda::std::plus<>{}, n);
  MEASURE("scan-uint64", DeviceScan::InclusiveSum, longs, longsOut, n);
  MEASURE("argmin-float32", DeviceReduce::ArgMin, floats, floatsOut, longsOut, n);
  MEASURE("histogram-float32", DeviceHistogram::HistogramEven, floats, out, 257, 0.f, 1.f, n);
  MEASURE("unique-uint32", DeviceSelect::Unique, runs, out, count, n);
  MEASURE("split-uint32", DevicePartition::Flagged, words, flags, out, count, n);
  MEASURE("sort-float32", DeviceRadixSort::SortKeys, floats, floatsOut, n);
  MEASURE("sort-uint32", DeviceRadixSort::SortKeys, words, out, n);
  MEASURE("sort-uint64", DeviceRadixSort::SortKeys, longs, longsOut, n);
  narrow<<<n / 256, 256>>>(longs);
  MEASURE("sort-uint64-of-32-bits", DeviceRadixSort::SortKeys, longs, longsOut, n);
  MEASURE("sort-pairs", DeviceRadixSort::SortPairs, words, out, runs, out2, n);
}
