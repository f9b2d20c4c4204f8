// Filters that work out what to keep as they read, and the built-in tests.
#pragma once
#include "scan.cuh"

// filterTile writes to dst each value that choose(i, load(i), value) sets and returns true for, and
// their number to total. A thread has the given number of items, and loads a batch of them at once.
// input, if not null, is what load reads. As in selectTile, dst may be that.
template <int items, int batch, class T, class In, class Load, class Choose>
DEVICE void filterTile(Chain* chain, T* dst, i64 n, u64* total, const In* input, Load load, Choose choose) {
  constexpr int size = 32 * items, line = 128;
  const u32 tile = takeTicket(&chain->tickets);
  const i64 lo = (i64(tile) * warps + warp()) * size, ahead = lo + tilesAhead * warps * size;
  const int count = remaining(lo, n, size);
  if (input && ahead + size <= n && lane() * line < size * sizeof(In))
    asm volatile("prefetch.global.L2 [%0];" ::"l"((const u8*)(input + ahead) + lane() * line));

  u64 before;
  int kept = 0;
  if constexpr (items == 1) {  // the value may be too large for shared memory
    T value;
    const bool keep = lane() < count && choose(lo + lane(), load(lo + lane()), value);
    const u32 keepers = __ballot_sync(allLanes, keep);
    __threadfence();  // the value is read before a later tile can overwrite it
    before = findPrefix<true>(chain, tile, Xor<u32>{{0}}, 0u, 0u, keep).marks;
    if (keep) dst[before + __popc(keepers & lanesBelow())] = value;
    kept = __popc(keepers);
  } else {
    __shared__ T buffers[warps][size];
    T* const buffer = buffers[warp()];
#pragma unroll 1
    for (int row = 0; row < count; row += 32 * batch) {
      const i64 first = lo + row + lane();
      const int left = count - row - lane();
      decltype(load(first)) got[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; k++)
        if (32 * k < left) got[k] = load(first + 32 * k);
#pragma unroll
      for (int k = 0; k < batch; k++) {
        T value;
        const bool keep = 32 * k < left && choose(first + 32 * k, got[k], value);
        const u32 keepers = __ballot_sync(allLanes, keep);
        if (keep) buffer[kept + __popc(keepers & lanesBelow())] = value;
        kept += __popc(keepers);
      }
    }
    // Only the number of marks in the warp counts, so they are dealt out to its lanes.
    before = findPrefix<true>(chain, tile, Xor<u32>{{0}}, 0u, 0u, lowBits(kept - 32 * lane())).marks;
    T* const out = dst + before;
#pragma unroll 4
    for (int j = lane(); j < kept; j += 32) out[j] = buffer[j];
  }
  if (count > 0 && lo + count == n && lane() == 0) *total = before + kept;
}

// filterItems is the number of items for values of type T.
template <class T> constexpr int filterItems = sizeof(T) == 8 ? 16 : 32;

#define INDICES_KERNEL(T)                                                                                        \
  KERNEL(threads, resident) indices_##T(Chain* chain, T* dst, i64 n, u64* total, const u8* flags) {              \
    filterTile<filterItems<T>, 16>(chain, dst, n, total, flags, [=](i64 i) { return flags[i]; },                 \
                                   [](i64 i, u8 flag, T& value) { return value = T(i), flag != 0; });            \
  }

// A Test is (lo <= x && x <= hi) == inside, on the bits of numbers. sign is their sign bit if they are signed integers.
template <class T> struct Test {
  T lo, hi, sign;
  bool isFloat, inside;

  DEVICE bool operator()(T x) const {
    if constexpr (sizeof(T) >= 4) {
      if (isFloat) return (asFloat(lo) <= asFloat(x) && asFloat(x) <= asFloat(hi)) == inside;
    }
    return (T(lo ^ sign) <= T(x ^ sign) && T(x ^ sign) <= T(hi ^ sign)) == inside;
  }
};

#define TEST_PARAMS(T) const T *src, i64 n, T lo, T hi, T sign, int isFloat, int inside
#define TEST(T) Test<T>{lo, hi, sign, isFloat != 0, inside != 0}

#define TEST_KERNELS(T)                                                                                          \
  KERNEL(threads) mark_##T(u8* flags, TEST_PARAMS(T)) {                                                          \
    forBatches<4>(n, [=](i64 i) { return src[i]; }, [=](i64 i, T x) { flags[i] = TEST(T)(x); });                 \
  }                                                                                                              \
  KERNEL(threads) count_##T(u64* total, TEST_PARAMS(T)) {                                                        \
    u64 mine = 0;                                                                                                \
    forBatches<filterItems<T> / 2>(n, [=](i64 i) { return src[i]; }, [&](i64, T x) { mine += TEST(T)(x); });     \
    addUp(total, mine);                                                                                          \
  }                                                                                                              \
  KERNEL(threads, resident) where_##T(Chain* chain, T* dst, u64* total, TEST_PARAMS(T)) {                        \
    filterTile<filterItems<T>, filterItems<T> / 2>(chain, dst, n, total, src, [=](i64 i) { return src[i]; },     \
                                                   [=](i64, T x, T& value) { return value = x, TEST(T)(x); });   \
  }
