// Compaction, unique and split.
#pragma once
#include "scan.cuh"

// selectTile writes the marked elements to dst, and their number to kept. If trues
// points to that number already, the others follow them. A tile has read all
// that it needs before it publishes, so without trues dst may be src.
template <class T> DEVICE void selectTile(Chain* chain, T* dst, const T* src, i64 n, u64* kept, const u64* trues, Marks marks) {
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
  if (trues) {
    T* const falses = dst + *trues + (lo - before);
    forEachMarked<items>(~bits & lowBits(min(count - lane() * items, items)), [&](int j, int i) { falses[j] = strip[i]; });
  }
  if (count > 0 && lo + count == n) {
    const u64 all = before + warpSum(__popc(bits));
    if (lane() == 0) *kept = all;
  }
}

#define SELECT_KERNEL(T)                                                                                              \
  KERNEL(threads, resident)                                                                                           \
  select_##T(Chain* chain, T* dst, const T* src, i64 n, u64* kept, const u64* trues, const void* marks, int width,    \
             int isFloat) {                                                                                           \
    selectTile(chain, dst, src, n, kept, trues, Marks{marks, width, isFloat != 0});                                   \
  }
