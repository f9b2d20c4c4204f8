// Types and warp helpers. No source here includes a system header, so that
// NVRTC compiles them as nvcc does.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;

// Every function is inlined, so that each kernel's PTX can be loaded alone.
#define DEVICE __device__ __forceinline__
#define KERNEL(...) extern "C" __global__ __launch_bounds__(__VA_ARGS__) void

constexpr int threads = 256, warps = threads / 32;
constexpr u32 allLanes = ~0u;

template <int bytes> struct WordOf { using type = u32; };
template <> struct WordOf<8> { using type = u64; };
template <class T> using Word = typename WordOf<sizeof(T)>::type;
template <class U> constexpr U signBit = U(1) << (8 * sizeof(U) - 1);

template <class To, class From> DEVICE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

DEVICE f32 asFloat(u32 bits) { return __uint_as_float(bits); }
DEVICE f64 asFloat(u64 bits) { return __longlong_as_double(bits); }

DEVICE int lane() { return threadIdx.x % 32; }
DEVICE int warp() { return threadIdx.x / 32; }
DEVICE u32 lanesBelow() { return (1u << lane()) - 1; }
DEVICE u32 lowBits(int n) { return n >= 32 ? ~0u : n > 0 ? (1u << n) - 1 : 0; }
DEVICE bool isAligned(const void* p) { return u64(p) % 16 == 0; }

// remaining returns how many of the size elements from lo on are below n.
DEVICE int remaining(i64 lo, i64 n, int size) { return int(max(min(n - lo, i64(size)), 0ll)); }

#define FOR_EACH(i, n) \
  for (i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x; i < (n); i += i64(gridDim.x) * blockDim.x)

// forBatches calls use(i, read(i)) for each i below n. One read a thread at a time is too few to keep memory busy.
template <int batch, class Read, class Use> DEVICE void forBatches(i64 n, Read read, Use use) {
#pragma unroll 1
  for (i64 lo = i64(blockIdx.x) * threads * batch; lo < n; lo += i64(gridDim.x) * threads * batch) {
    const i64 first = lo + threadIdx.x;
    const int left = remaining(first, n, threads * batch);
    decltype(read(first)) got[batch] = {};
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (k * threads < left) got[k] = read(first + k * threads);
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (k * threads < left) use(first + k * threads, got[k]);
  }
}

// tabulate sets dst[i] to f(i), which may read dst[i].
template <class T, class F> DEVICE void tabulate(T* dst, i64 n, F f) {
  forBatches<4>(n, f, [=](i64 i, T x) { dst[i] = x; });
}

template <class T> DEVICE T warpInclusiveSum(T x) {
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    T below = __shfl_up_sync(allLanes, x, step);
    if (lane() >= step) x += below;
  }
  return x;
}

template <class T> DEVICE T warpSum(T x) {
#pragma unroll
  for (int step = 1; step < 32; step *= 2) x += __shfl_xor_sync(allLanes, x, step);
  return x;
}

// addUp adds each thread's count to *total. The whole block calls it.
DEVICE void addUp(u64* total, u64 mine) {
  __shared__ u64 sums[warps];
  mine = warpSum(mine);
  if (lane() == 0) sums[warp()] = mine;
  __syncthreads();
  if (warp() == 0) mine = warpSum(lane() < warps ? sums[lane()] : 0);
  if (threadIdx.x == 0) atomicAdd(total, mine);
}

// takeTicket numbers blocks in the order that they start, so a block only ever
// waits for blocks that are running. The count carries on from launch to launch.
DEVICE u32 takeTicket(u32* counter) {
  __shared__ u32 ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1);
  __syncthreads();
  return ticket;
}

// ordered maps a key's bits to an unsigned number in the order of Go's
// cmp.Compare: NaNs are 0, the two zeros are equal, and +Inf is all ones. flip
// has the sign bit for a signed integer, and is inverted for a descending order.
template <class U> DEVICE U ordered(U bits, bool isFloat, U flip) {
  if (isFloat) {
    constexpr U infinity = sizeof(U) == 4 ? U(0xFFu << 23) : U(0x7FFull << 52), zero = ~infinity;
    U magnitude = bits & ~signBit<U>;
    bits = magnitude > infinity ? 0 : bits == magnitude ? zero + magnitude : zero - magnitude;
  }
  return bits ^ flip;
}
