// Times CUB 2.8 or later on the work of BenchmarkGPUBuiltin. Its results stay on the card.
//
//	nvcc -O3 -std=c++17 -arch=native --extended-lambda -o cub cub.cu && ./cub
#include <cub/cub.cuh>

#include "harness.cuh"

int main() {
  constexpr int n = 1 << 28;
  const Benchmark b{"GPUBuiltin", "cub", n};
  auto words = input<u32>(n, [] __device__(int i) -> u32 { return splitMix(i); });
  auto runs = input<u32>(n, [] __device__(int i) -> u32 { return i / 100; });
  auto longs = input<u64>(n, [] __device__(int i) -> u64 { return splitMix(i); });
  auto floats = input<float>(n, [] __device__(int i) -> float { return (splitMix(i) >> 40) / 16777216.f; });
  auto flags = input<bool>(n, [] __device__(int i) -> bool { return splitMix(i) % 8 == 0; });
  auto out = allocate<u32>(n), out2 = allocate<u32>(n);
  auto longsOut = allocate<u64>(n);
  auto floatsOut = allocate<float>(n);
  auto count = allocate<int>(1);
  printf("cub: %d\n", CUB_VERSION);

  b.measure("copy", [&] { must(cudaMemcpyAsync(out, words, n * sizeof(u32), cudaMemcpyDeviceToDevice)); });
  MEASURE_CUB(b, "sum-uint32", DeviceReduce::Sum, words, out, n);
  MEASURE_CUB(b, "sum-float32", DeviceReduce::Sum, floats, floatsOut, n);
  MEASURE_CUB(b, "scan-uint32", DeviceScan::InclusiveSum, words, out, n);
  MEASURE_CUB(b, "scan-uint64", DeviceScan::InclusiveSum, longs, longsOut, n);
  MEASURE_CUB(b, "scan-float32", DeviceScan::InclusiveSum, floats, floatsOut, n);
  MEASURE_CUB(b, "scanbykey-uint32", DeviceScan::InclusiveSumByKey, runs, words, out, n);
  MEASURE_CUB(b, "scanbykey-float32", DeviceScan::InclusiveSumByKey, runs, floats, floatsOut, n);
  MEASURE_CUB(b, "reducebykey-uint32", DeviceReduce::ReduceByKey, runs, out2, words, out, count, cuda::std::plus<>{}, n);
  MEASURE_CUB(b, "reducebykey-float32", DeviceReduce::ReduceByKey, runs, out2, floats, floatsOut, count, cuda::std::plus<>{}, n);
  MEASURE_CUB(b, "flagged", DeviceSelect::Flagged, words, flags, out, count, n);
  MEASURE_CUB(b, "unique", DeviceSelect::Unique, runs, out, count, n);
  MEASURE_CUB(b, "split", DevicePartition::Flagged, words, flags, out, count, n);
  MEASURE_CUB(b, "argmin", DeviceReduce::ArgMin, floats, floatsOut, longsOut, n);
  MEASURE_CUB(b, "histogram", DeviceHistogram::HistogramEven, floats, out, 257, 0.f, 1.f, n);
  b.eachSegmenting("sums", [&](const std::string& work, const i64* offsets, int segments) {
    MEASURE_CUB(b, work, DeviceSegmentedReduce::Sum, floats, floatsOut, segments, offsets, offsets + 1);
  });
  MEASURE_CUB(b, "sort-uint32", DeviceRadixSort::SortKeys, words, out, n);
  MEASURE_CUB(b, "sort-float32", DeviceRadixSort::SortKeys, floats, floatsOut, n);
  MEASURE_CUB(b, "sort-uint64", DeviceRadixSort::SortKeys, longs, longsOut, n);
  MEASURE_CUB(b, "sort-pairs", DeviceRadixSort::SortPairs, words, out, runs, out2, n);
}
