// What the three programs share. They time whole calls by the clock, wait for each, keep their
// scratch memory from call to call as godpp does, and print in the format of go test -bench.
#pragma once
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

using u32 = uint32_t;
using u64 = uint64_t;
using i64 = int64_t;

inline void must(cudaError_t err) {
  if (err == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(err));
  exit(1);
}

template <class T> T* allocate(size_t count) {
  T* p;
  must(cudaMalloc(&p, count * sizeof(T)));
  return p;
}

template <class T, class F> T* input(int count, F element) {
  T* const p = allocate<T>(count);
  thrust::tabulate(thrust::device, p, p + count, element);
  return p;
}

__host__ __device__ inline u64 splitMix(u64 i) {
  u64 x = (i + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

struct CachingAllocator {
  using value_type = char;
  std::multimap<size_t, char*> idle;

  char* allocate(size_t bytes) {
    char* p;
    if (auto found = idle.find(bytes); found != idle.end()) p = found->second, idle.erase(found);
    else p = ::allocate<char>(bytes);
    return p;
  }
  void deallocate(char* p, size_t bytes) { idle.emplace(bytes, p); }
};

struct Benchmark {
  const char *name, *peer;
  int n;

  template <class Prepare, class Work> void measure(const std::string& work, Prepare prepare, Work call) const {
    constexpr int repeats = 21;
    std::vector<double> ns(1 + repeats);  // the first warms up
    for (double& t : ns) {
      prepare();
      must(cudaDeviceSynchronize());
      const auto start = std::chrono::steady_clock::now();
      call();
      must(cudaStreamSynchronize(0));
      t = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(ns.begin() + 1, ns.end());
    printf("Benchmark%s/by=%s/n=%dM/work=%s %d %.0f ns/op\n", name, peer, n >> 20, work.c_str(), repeats, ns[1 + repeats / 2]);
  }

  template <class Work> void measure(const std::string& work, Work call) const { measure(work, [] {}, call); }

  // measureCUB takes a call(scratch, bytes) that follows CUB's convention.
  template <class F> void measureCUB(const std::string& work, F call) const {
    size_t bytes = 0;
    must(call(nullptr, bytes));
    char* const scratch = allocate<char>(bytes + 1);
    measure(work, [&] { must(call(scratch, bytes)); });
    must(cudaFree(scratch));
  }

  // eachSegmenting calls f(work, offsets, segments) for those of the Go function with its name.
  template <class F> void eachSegmenting(const std::string& work, F f) const {
    for (const int length : {32, 200, 1000, 50000, 0}) {
      std::vector<i64> offsets{0};
      while (offsets.back() < n) offsets.push_back(std::min<i64>(offsets.back() + (length ? length : 65536 / (splitMix(offsets.size()) % 65536 + 1)), n));
      i64* const onCard = allocate<i64>(offsets.size());
      must(cudaMemcpy(onCard, offsets.data(), offsets.size() * sizeof(i64), cudaMemcpyHostToDevice));
      f(work + (length ? "-of-" + std::to_string(length) : "-skewed"), onCard, int(offsets.size() - 1));
      must(cudaFree(onCard));
    }
  }
};

#define MEASURE_CUB(b, work, function, ...) b.measureCUB(work, [&](void* p, size_t& bytes) { return cub::function(p, bytes, __VA_ARGS__); })
