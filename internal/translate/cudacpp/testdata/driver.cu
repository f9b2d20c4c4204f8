// This follows the cases, and does what driver/main.go does. Built by nvcc, it does so on a card.
#include <stdio.h>
#include <stdlib.h>

struct Input { go::u64 a, b, c; };
struct Output { go::u64 out[32]; go::Fault fault; };

template <class F> __device__ void one(Input in, Output* to) {
  go::Fault fault{};
  F{}(fault, in.a, in.b, in.c, {to->out, 32, 32});
  go::report(fault, &to->fault);
}

#ifdef __CUDACC__
template <class F> __global__ void each(Input* in, Output* out) { one<F>(in[blockIdx.x], &out[blockIdx.x]); }

template <class F> void run(Input* in, Output* out, int n) {
  Input* inOnCard;
  Output* outOnCard;
  cudaMalloc(&inOnCard, n * sizeof *in);
  cudaMalloc(&outOnCard, n * sizeof *out);
  cudaMemcpy(inOnCard, in, n * sizeof *in, cudaMemcpyDefault);
  cudaMemset(outOnCard, 0, n * sizeof *out);
  each<F><<<n, 1>>>(inOnCard, outOnCard);
  cudaMemcpy(out, outOnCard, n * sizeof *out, cudaMemcpyDefault);
  if (cudaError_t err = cudaGetLastError()) fprintf(stderr, "%s\n", cudaGetErrorString(err)), exit(1);
}
#else
template <class F> void run(Input* in, Output* out, int n) {
  memset(out, 0, n * sizeof *out);
  for (int i = 0; i < n; i++) one<F>(in[i], &out[i]);
}
#endif

int main() {
  static Input in[1 << 12];
  static Output out[1 << 12];
  const int n = fread(in, sizeof *in, 1 << 12, stdin);
#define RUN(name) run<name::Function>(in, out, n), fwrite(out, sizeof *out, n, stdout);
  CASES(RUN)
}
