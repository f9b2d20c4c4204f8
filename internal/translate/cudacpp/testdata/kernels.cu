// This follows the kernels, and runs each on a grid of 2 by 2 blocks. Built by nvcc, it does so on a card.
#include <stdio.h>
#include <stdlib.h>

constexpr int n = 4 * go::device::blockSize;

struct Memory {
  go::u64 in[n];
  struct {
    go::u64 out[32 * n], words[64];
    go::f32 floats[64];
    go::i32 counter[64];
    go::Fault fault;
  } results;
} memory;

template <class F> F bind(Memory* m) {
  auto& r = m->results;
  const go::Slice<void*> slices[] = {{(void**)m->in, n, n}, {(void**)r.out, 32 * n, 32 * n}, {(void**)r.words, 64, 64}, {(void**)r.floats, 64, 64}, {(void**)r.counter, 64, 64}};
  F f;
  static_assert(sizeof f == sizeof slices);
  memcpy(&f, slices, sizeof f);
  return f;
}

#ifdef __CUDACC__
template <class F, int sharedBytes> __global__ void kernel(F f, go::Fault* fault) { go::device::run<sharedBytes>(f, fault); }

template <class F, int sharedBytes> void launch() {
  Memory* onCard;
  cudaMalloc(&onCard, sizeof memory);
  cudaMemcpy(onCard, &memory, sizeof memory, cudaMemcpyDefault);
  cudaFuncSetAttribute(kernel<F, sharedBytes>, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes);
  kernel<F, sharedBytes><<<dim3(2, 2), dim3(GO_BLOCK), sharedBytes>>>(bind<F>(onCard), &onCard->results.fault);
  cudaMemcpy(&memory, onCard, sizeof memory, cudaMemcpyDefault);
  if (cudaError_t err = cudaGetLastError()) fprintf(stderr, "%s\n", cudaGetErrorString(err)), exit(1);
}
#else
template <class F, int sharedBytes> void launch() {
  gridDim = {2, 2, 1};
  for (unsigned i = 0; i < 4; i++) {
    blockIdx = {i % 2, i / 2, 0};
    memset(go::device::sharedMemory, 0xAB, sizeof go::device::sharedMemory);
    emulator::runBlock(GO_BLOCK, [] { go::device::run<sharedBytes>(bind<F>(&memory), &memory.results.fault); });
  }
}
#endif

int main() {
  if (fread(memory.in, sizeof memory.in, 1, stdin) != 1) return 1;
#define RUN(name, sharedBytes) memory.results = {}, launch<name::Function, sharedBytes>(), fwrite(&memory.results, sizeof memory.results, 1, stdout);
  KERNELS(RUN)
}
