// Compaction, unique and split.
#pragma once
#include "scan.cuh"

// selectTile writes the marked elements to dst, and their number to kept.
// A tile has read all that it needs before it publishes, so dst may be src.
template <class T> DEVICE void selectTile(Chain* chain, T* dst, const T* src, i64 n, u64* kept, Marks marks) {
  __shared__ Strip<T> strips[warps];
  constexpr int items = Strip<T>::items;
  Strip<T>& strip = strips[warp()];
  const u32 tile = takeTicket(&chain->tickets);
  const i64 lo = i64(tile) * strip.tile + warp() * strip.size;
  const int count = remaining(lo, n, strip.size);
  prefetchStrip(src, lo + tilesAhead * strip.tile, n);
  const u32 bits = marks.load<items>(lo, count);
  strip.load(src + lo, count, 0);
  const u64 before = findPrefix<true>(chain, tile, Xor<u32>{{0}}, 0u, 0u, bits).marks;
  forEachMarked<items>(bits, [&](int j, int i) { dst[before + j] = strip[i]; });
  if (count > 0 && lo + count == n) {
    const u64 all = before + warpSum(__popc(bits));
    if (lane() == 0) *kept = all;
  }
}

#define SELECT_KERNEL(T)                                                                                     \
  KERNEL(threads, resident)                                                                                  \
  select_##T(Chain* chain, T* dst, const T* src, i64 n, u64* kept, const void* marks, int width, int isFloat) { \
    selectTile(chain, dst, src, n, kept, Marks{marks, width, isFloat != 0});                                 \
  }

// A split must know how many flags are true before it can place any false one. So a first
// pass counts them, strip by strip, and leaves them as bits, which the second reads in an eighth of the time.
constexpr int splitStrip = 32 * 32;

// pack_flags sets ends[s + 1] to the number of true flags in strip s. The host then sums ends.
KERNEL(threads) pack_flags(u32* masks, u64* ends, const u8* flags, i64 n) {
  const i64 strip = i64(blockIdx.x) * warps + warp(), lo = strip * splitStrip;
  const u32 mask = Marks::flags<32>(flags + lo, remaining(lo, n, splitStrip)), trues = warpSum(__popc(mask));
  masks[strip * 32 + lane()] = mask;
  if (lane() == 0) ends[strip + 1] = trues;
  if (lane() == 0 && strip == 0) ends[0] = 0;
}

template <class T> DEVICE void splitStrips(T* dst, const T* src, i64 n, const u32* masks, const u64* ends, u64* total) {
  constexpr int rows = 128 / sizeof(T);
  __shared__ T buffers[warps][32 * rows];
  T* const buffer = buffers[warp()];
  const i64 strip = i64(blockIdx.x) * warps + warp(), lo = strip * splitStrip;
  const u64 earlier = ends[strip], all = ends[gridDim.x * warps];
  const u32 mask = masks[strip * 32 + lane()];
#pragma unroll 1
  for (int first = 0; first < 32; first += rows) {
    const int left = remaining(lo + 32 * first, n, 32 * rows) - lane();
    const T* const column = src + lo + 32 * first + lane();
    T got[rows] = {};
#pragma unroll
    for (int k = 0; k < rows; k++)
      if (32 * k < left) got[k] = column[32 * k];
    const int through = warpInclusiveSum(__popc(mask)), skipped = __shfl_sync(allLanes, through - __popc(mask), first);
    const int before = through - __popc(mask) - skipped, trues = __shfl_sync(allLanes, through, first + rows - 1) - skipped;
#pragma unroll
    for (int k = 0; k < rows; k++) {
      const u32 row = __shfl_sync(allLanes, mask, first + k);
      const int rank = __shfl_sync(allLanes, before, first + k) + __popc(row & lanesBelow());
      buffer[row >> lane() & 1 ? rank : trues + 32 * k + lane() - rank] = got[k];
    }
    __syncwarp();
    T *const toTrues = dst + earlier + skipped + lane(), *const toFalses = dst + all + (lo + 32 * first - earlier - skipped - trues) + lane();
#pragma unroll
    for (int k = 0; k < rows; k++)
      if (32 * k < left) (32 * k < trues - lane() ? toTrues : toFalses)[32 * k] = buffer[32 * k + lane()];
    __syncwarp();
  }
  if (strip == 0 && lane() == 0) *total = all;
}

#define SPLIT_KERNEL(T) \
  KERNEL(threads, 4) split_##T(T* dst, const T* src, i64 n, const u32* masks, const u64* ends, u64* total) { splitStrips(dst, src, n, masks, ends, total); }
