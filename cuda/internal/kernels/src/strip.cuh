// A tile is one strip for each warp, and a strip is 128 consecutive bytes for
// each thread. Strips pass through shared memory, so that global memory is read
// and written in whole lines.
#pragma once
#include "base.cuh"

template <class T> struct alignas(16) Chunk {
  static constexpr int size = 16 / sizeof(T);
  T at[size];
};

template <class T> struct Strip {
  static constexpr int rows = 8, perChunk = Chunk<T>::size;
  static constexpr int items = rows * perChunk, size = 32 * items, tile = warps * size;
  Chunk<T> chunks[32 * rows];

  // The swizzle keeps both access patterns free of bank conflicts.
  DEVICE Chunk<T>& chunk(u32 c) { return chunks[c ^ (c / 8 % 8)]; }
  DEVICE Chunk<T>& mine(int row) { return chunk(lane() * rows + row); }
  DEVICE T& operator[](u32 i) { return chunk(i / perChunk).at[i % perChunk]; }

  DEVICE void load(const T* src, int count, T padding) {
    if (count == size && isAligned(src)) {
      Chunk<T> loaded[rows];
#pragma unroll
      for (int r = 0; r < rows; r++) loaded[r] = bitCast<Chunk<T>>(((const uint4*)src)[r * 32 + lane()]);
#pragma unroll
      for (int r = 0; r < rows; r++) chunk(r * 32 + lane()) = loaded[r];
    } else {
#pragma unroll 4
      for (int i = lane(); i < size; i += 32) (*this)[i] = i < count ? src[i] : padding;
    }
    __syncwarp();
  }

  DEVICE void store(T* dst, int count) {
    __syncwarp();
    if (count == size && isAligned(dst)) {
#pragma unroll
      for (int r = 0; r < rows; r++) __stcs((uint4*)dst + r * 32 + lane(), bitCast<uint4>(chunk(r * 32 + lane())));
    } else {
#pragma unroll 1
      for (int i = lane(); i < count; i += 32) dst[i] = (*this)[i];
    }
  }
};

// prefetchStrip has the warp ask the L2 cache for the strip at lo, a line for each lane.
template <class T> DEVICE void prefetchStrip(const T* src, i64 lo, i64 n) {
  if (lo + Strip<T>::size <= n) asm volatile("prefetch.global.L2 [%0];" ::"l"(src + lo + lane() * Strip<T>::items));
}

// tilesAhead is how far ahead a block prefetches. A tile whose input is in the cache publishes
// sooner, so later tiles wait less. Kernels that also read keys gain nothing from it.
constexpr int tilesAhead = 64;

// Marks picks out elements: by flags, or as the first of each run of equal keys.
struct Marks {
  const void* data;
  int width;  // 1 for flags, or a key's size
  bool isFloat;

  // load returns a bit for each of the thread's items, in the strip of count elements at lo.
  template <int items> DEVICE u32 load(i64 lo, int count) const {
    if (count == 0) return 0;
    u32 bits = width == 1   ? flags<items>((const u8*)data + lo, count)
               : width == 4 ? heads<items>((const u32*)data + lo, count, lo == 0)
                            : heads<items>((const u64*)data + lo, count, lo == 0);
    return bits & lowBits(min(count - lane() * items, items));
  }

  template <int items> static DEVICE u32 flags(const u8* flag, int count) {
    u32 bits = 0;
    if (count == 32 * items && isAligned(flag)) {
#pragma unroll
      for (int c = 0; c < items / 16; c++) {
        auto words = bitCast<Chunk<u32>>(((const uint4*)flag)[lane() * (items / 16) + c]);
#pragma unroll
        for (int w = 0; w < 4; w++) bits |= (words.at[w] * 0x10204080u >> 28) << (16 * c + 4 * w);
      }
    } else {
#pragma unroll 1
      for (int i = 0; i < min(count - lane() * items, items); i++) bits |= u32(flag[lane() * items + i]) << i;
    }
    return bits;
  }

  template <int items, class K> DEVICE u32 heads(const K* key, int count, bool first) const {
    constexpr int batch = 64 / sizeof(K);
    const int myRow = lane() * items / 32;
    K above = key[first ? 0 : -1];
    u32 bits = 0;
#pragma unroll 1
    for (int row = 0; row < items; row += batch) {
      K k[batch];
      const K* column = key + row * 32 + lane();
      const int left = count - row * 32 - lane();
#pragma unroll
      for (int r = 0; r < batch; r++) k[r] = r * 32 < left ? column[r * 32] : 0;
#pragma unroll
      for (int r = 0; r < batch; r++) {
        K before = __shfl_sync(allLanes, lane() == 31 ? above : k[r], lane() + 31);
        u32 differ = __ballot_sync(allLanes, isFloat ? asFloat(before) != asFloat(k[r]) : before != k[r]);
        if (myRow - row == r) bits = differ;
        above = k[r];
      }
    }
    return bits >> (lane() * items % 32) | (first && lane() == 0);
  }
};

// forEachMarked calls f(j, i) for the j-th marked element of a strip, which is
// its i-th element. Neighbouring lanes get neighbouring j.
template <int items, class F> DEVICE void forEachMarked(u32 bits, F f) {
  const int through = warpInclusiveSum(__popc(bits)), total = __shfl_sync(allLanes, through, 31);
  const int before = through - __popc(bits);
#pragma unroll 1
  for (int j = lane(); j - lane() < total; j += 32) {
    int owner = 0, item = 0;
#pragma unroll
    for (int step = 16; step > 0; step /= 2)
      if (__shfl_sync(allLanes, before, owner + step) <= j) owner += step;
    const u32 owned = __shfl_sync(allLanes, bits, owner);
    const int later = __popc(owned) - (j - __shfl_sync(allLanes, before, owner));
#pragma unroll
    for (int step = items / 2; step > 0; step /= 2)
      if (__popc(owned >> (item + step)) >= later) item += step;
    if (j < total) f(j, owner * items + item);
  }
}
