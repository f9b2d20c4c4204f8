// Times Thrust on the work of BenchmarkGPUCompiled.
//
//	nvcc -O3 -std=c++17 -arch=native --extended-lambda -o thrust thrust.cu && ./thrust
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/for_each.h>
#include <thrust/scan.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include "harness.cuh"

struct Affine {
  float scale, shift;
};

int main() {
  constexpr int n = 1 << 28;
  const Benchmark b{"GPUCompiled", "thrust", n};
  u32 *words = input<u32>(n, [] __device__(int i) -> u32 { return splitMix(i); }), *kept = allocate<u32>(n);
  float *x = input<float>(n, [] __device__(int i) -> float { return (splitMix(i) >> 40) / 16777216.f; }), a = 2;
  float* y = input<float>(n, [] __device__(int) -> float { return 0; });
  Affine *maps = input<Affine>(n, [=] __device__(int i) -> Affine { return {x[i], 1 - x[i]}; }), *scanned = allocate<Affine>(n);
  printf("thrust: %d\n", THRUST_VERSION);

  CachingAllocator scratch;
  const auto policy = thrust::cuda::par(scratch);
  const auto saxpy = [=] __host__ __device__(int i) { y[i] += a * x[i]; };
  const auto odd = [] __host__ __device__(u32 w) { return (w & 1) == 1; };
  const auto square = [] __host__ __device__(float v) { return v * v; };
  const auto compose = [] __host__ __device__(Affine f, Affine g) { return Affine{f.scale * g.scale, f.shift * g.scale + g.shift}; };
  b.measure("foreach", [&] { thrust::for_each_n(policy, thrust::counting_iterator<int>(0), n, saxpy); });
  b.measure("count", [&] { thrust::count_if(policy, words, words + n, odd); });
  b.measure("filter", [&] { thrust::copy_if(policy, words, words + n, kept, odd); });
  b.measure("scan-struct", [&] { thrust::inclusive_scan(policy, maps, maps + n, scanned, compose); });
  b.measure("transform", [&] { thrust::transform(policy, x, x + n, y, square); });
  b.measure("transform-reduce", [&] { thrust::transform_reduce(policy, x, x + n, square, 0.f, cuda::std::plus<float>()); });
}
