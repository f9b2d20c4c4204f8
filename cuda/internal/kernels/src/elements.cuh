// The kernels that need no look-back.
#pragma once
#include "scan.cuh"

#define FILL_KERNEL(T) \
  KERNEL(threads) fill_##T(T* dst, i64 n, T value) { tabulate(dst, n, [=](i64) { return value; }); }

#define SEQUENCE_KERNEL(T) \
  KERNEL(threads) sequence_##T(T* dst, i64 n, i64 lo, T first, T step) { FOR_EACH(i, n) dst[i] = first + step * T(lo + i); }

#define AXPY_KERNEL(T) \
  KERNEL(threads) axpy_##T(T* y, const T* x, i64 n, T a) { tabulate(y, n, [=](i64 i) { return y[i] + a * x[i]; }); }

// dotTiles sets dst[t] to the dot product of tile t.
template <class T> DEVICE void dotTiles(T* dst, const T* x, const T* y, i64 n, T zero) {
  const i64 first = i64(blockIdx.x) * Strip<T>::tile + threadIdx.x;
  T total = zero;
#pragma unroll 16
  for (int item = 0; item < Strip<T>::items; item++) {
    const i64 i = first + item * threads;
    total += (i < n ? x[i] : zero) * (i < n ? y[i] : 1);
  }
  foldBlock(dst + blockIdx.x, Sum<T>{{zero}}, total);
}

#define DOT_KERNEL(T) \
  KERNEL(threads) dot_##T(T* dst, const T* x, const T* y, i64 n, T zero) { dotTiles(dst, x, y, n, zero); }

KERNEL(threads) count_flags(u64* count, const u8* flags, i64 n) {
  u64 mine = 0;
  for (i64 lo = (i64(blockIdx.x) * warps + warp()) * 1024; lo < n; lo += i64(gridDim.x) * warps * 1024)
    mine += __popc(Marks::flags<32>(flags + lo, remaining(lo, n, 1024)));
  mine = warpSum(mine);
  if (lane() == 0) atomicAdd(count, mine);
}

// Indices are integers of 4 or 8 bytes, known to be in range.
struct Indices {
  const void* data;
  int width;
  DEVICE u64 operator[](i64 i) const { return width == 4 ? ((const u32*)data)[i] : ((const u64*)data)[i]; }
};

// find_outside lowers first to the position of each index that is not below limit.
KERNEL(threads) find_outside(u64* first, const void* index, int width, i64 n, u64 limit) {
  u64 mine = ~0ull;
  FOR_EACH(i, n) if (Indices{index, width}[i] >= limit) mine = min(mine, u64(i));
  if (mine != ~0ull) atomicMin(first, mine);
}

// slotOf returns the slot for index[i] in a table that starts as zeros, and holds positions
// counted from 1. If hashSlots is 0, the table has a slot for every possible index. Otherwise it
// is a hash table of that size, in which the first position to reach an empty slot claims it.
DEVICE u64* slotOf(u64* table, u64 hashSlots, Indices index, i64 i) {
  const u64 key = index[i];
  if (hashSlots == 0) return table + key;
  constexpr u64 golden = 0x9E3779B97F4A7C15;
  const u64 mixed = key * golden;
  for (u64 s = __umul64hi((mixed ^ mixed >> 32) * golden, hashSlots);; s = s + 1 < hashSlots ? s + 1 : 0) {
    const u64 held = atomicCAS(table + s, 0, u64(i + 1));
    if (held == 0 || index[held - 1] == key) return table + s;
  }
}

// find_last leaves each index's last position in its slot.
KERNEL(threads) find_last(u64* table, u64 hashSlots, const void* index, int width, i64 n) {
  FOR_EACH(i, n) atomicMax(slotOf(table, hashSlots, Indices{index, width}, i), u64(i + 1));
}

// find_repeat lowers least to each index that occurs twice. If hashSlots is 0, the table is a bitmap.
KERNEL(threads) find_repeat(u64* least, const void* index, int width, i64 n, u64* table, u64 hashSlots) {
  const Indices indices{index, width};
  u64 mine = ~0ull;
  FOR_EACH(i, n) {
    const u64 key = indices[i];
    const bool seen = hashSlots == 0 ? atomicOr(table + key / 64, 1ull << key % 64) >> key % 64 & 1
                                     : *(volatile u64*)slotOf(table, hashSlots, indices, i) != i + 1;
    if (seen) mine = min(mine, key);
  }
  if (mine != ~0ull) atomicMin(least, mine);
}

#define GATHER_KERNEL(T)                                                                \
  KERNEL(threads) gather_##T(T* dst, const T* src, const void* index, int width, i64 n) { \
    tabulate(dst, n, [=](i64 i) { return src[Indices{index, width}[i]]; });             \
  }

#define SCATTER_KERNEL(T)                                                                                            \
  KERNEL(threads) scatter_##T(T* dst, const T* src, const void* index, int width, i64 n, u64* last, u64 hashSlots) { \
    const Indices indices{index, width};                                                                             \
    FOR_EACH(i, n) if (!last || *slotOf(last, hashSlots, indices, i) == i + 1) dst[indices[i]] = src[i];             \
  }

// multiplyRows gives each row 2^logLanes lanes. With no x it adds up the values. A lane
// adds up to 128 terms in a row, which in f32 would lose too much, so it adds them in f64.
template <class T> DEVICE void multiplyRows(T* y, i64 rows, const i64* offsets, const u32* columns, const T* values, const T* x, int logLanes) {
  const i64 thread = i64(blockIdx.x) * threads + threadIdx.x, row = thread >> logLanes;
  const int lanes = 1 << logLanes, rank = thread & (lanes - 1);
  f64 own = 0;
  if (row < rows) {
#pragma unroll 2
    for (i64 k = offsets[row] + rank; k < offsets[row + 1]; k += lanes) own += x ? values[k] * x[columns[k]] : values[k];
  }
  T sum = T(own);
  for (int step = lanes / 2; step > 0; step /= 2) sum += __shfl_xor_sync(allLanes, sum, step);
  if (row < rows && rank == 0) y[row] = sum;
}

#define MULVEC_KERNEL(T)                                                                                                   \
  KERNEL(threads) mulvec_##T(T* y, i64 rows, const i64* offsets, const u32* columns, const T* values, const T* x, int logLanes) { \
    multiplyRows(y, rows, offsets, columns, values, x, logLanes);                                                           \
  }
