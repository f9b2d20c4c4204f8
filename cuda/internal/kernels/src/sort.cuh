// Onesweep radix sort (Adinets and Merrill, 2022): one pass counts every digit,
// then each digit takes one pass, whose tiles find their places by look-back.
#pragma once
#include "base.cuh"

constexpr int digits = 256;
struct NoValue {};

// countDigits adds to counts[place][digit]. A block sees fewer than 2^32 keys.
template <class K> DEVICE void countDigits(u64* counts, const K* keys, i64 n, bool isFloat, K flip) {
  constexpr int places = sizeof(K), batch = 8;
  __shared__ u32 local[places * digits];
  for (int i = threadIdx.x; i < places * digits; i += threads) local[i] = 0;
  __syncthreads();
  for (i64 lo = i64(blockIdx.x) * threads * batch; lo < n; lo += i64(gridDim.x) * threads * batch) {
    const int left = remaining(lo, n, threads * batch) - threadIdx.x;
    K k[batch];
#pragma unroll
    for (int i = 0; i < batch; i++) k[i] = i * threads < left ? keys[lo + i * threads + threadIdx.x] : 0;
#pragma unroll
    for (int i = 0; i < batch; i++) {
      if (i * threads >= left) break;
      const K key = ordered(k[i], isFloat, flip);
#pragma unroll
      for (int place = 0; place < places; place++) atomicAdd(&local[place * digits + u8(key >> 8 * place)], 1);
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < places * digits; i += threads)
    if (local[i] > 0) atomicAdd(&counts[i], u64(local[i]));
}

// sumOfLowerDigits is an exclusive sum over the first 256 threads. The whole block calls it.
template <class T> DEVICE T sumOfLowerDigits(T count) {
  __shared__ T totals[digits / 32];
  T sum = warpInclusiveSum(count);
  if (lane() == 31 && threadIdx.x < digits) totals[warp()] = sum;
  __syncthreads();
#pragma unroll
  for (int w = 0; w < digits / 32 - 1; w++)
    if (w < warp()) sum += totals[w];
  return sum - count;
}

// lanesWithDigit returns the lanes that have the same digit, by a vote on each bit.
DEVICE u32 lanesWithDigit(u32 digit) {
  u32 same = allLanes;
#pragma unroll
  for (int bit = 0; bit < 8; bit++) {
    u32 agree;
    asm volatile(
        "{.reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
        " vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0;}"
        : "=r"(agree)
        : "r"(digit), "r"(1 << bit));
    same &= agree;
  }
  return same;
}

// A DigitChain starts as zeros. A link has a count in 30 bits, so a launch
// takes a portion of fewer keys than that.
struct DigitChain {
  static constexpr u32 aggregate = 1u << 30, inclusive = 1u << 31, countMask = aggregate - 1;
  u32 tickets, padding[digits - 1];
  u32 links[digits];  // a row for each tile

  DEVICE u32* link(u32 tile) { return links + tile * digits + threadIdx.x; }

  DEVICE void publish(u32 tile, u32 word) {
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(link(tile)), "r"(word) : "memory");
  }

  // countBefore returns how many keys in earlier tiles have the thread's digit.
  // It reads several links at once, since each read is a trip to the L2 cache.
  DEVICE u32 countBefore(int tile) {
    constexpr int batch = 4;
    u32 sum = 0;
    for (;;) {
      u32 seen[batch];
      const u32* const next = link(tile);
#pragma unroll
      for (int b = 0; b < batch; b++) {
        seen[b] = inclusive;
        if (b < tile) asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(seen[b]) : "l"(next - (b + 1) * digits) : "memory");
      }
#pragma unroll
      for (int b = 0; b < batch; b++) {
        if (seen[b] == 0) break;
        sum += seen[b] & countMask;
        if (seen[b] & inclusive) return sum;
        tile--;
      }
    }
  }
};

extern __shared__ uint4 sortedTile[];  // blockSize * items of the wider of K and V

// sweepTile moves one tile of a portion to its places for the digit at shift.
// starts has where each digit's keys go, and nextStarts gets the same for the
// next portion. padding is a key that sorts last.
template <int blockSize, int items, bool isFloat, class K, class V>
DEVICE void sweepTile(DigitChain* chain, K* dstKeys, const K* keys, V* dstVals, const V* vals, int n, const u64* starts,
                      u64* nextStarts, int shift, K flip, K padding) {
  constexpr int size = blockSize * items, blockWarps = blockSize / 32;
  constexpr bool hasValues = sizeof(V) > 1;
  __shared__ u32 cursors[blockWarps][digits];
  __shared__ i64 offsets[digits];
  K* const sortedKeys = (K*)sortedTile;
  u32* const cursor = cursors[warp()];
  const auto digitOf = [=](K key) { return u32(ordered(key, isFloat, flip) >> shift) % digits; };

#pragma unroll
  for (int d = 0; d < digits; d += 32) cursor[d + lane()] = 0;
  const u32 tile = takeTicket(&chain->tickets);
  const int count = min(n - int(tile) * size, size), first = warp() * 32 * items + lane();
  keys += tile * size + first;
  K key[items];
#pragma unroll
  for (int i = 0; i < items; i++) key[i] = i * 32 < count - first ? keys[i * 32] : padding;
#pragma unroll
  for (int i = 0; i < items; i++) atomicAdd(&cursor[digitOf(key[i])], 1);
  __syncthreads();

  // Thread d looks after digit d. Counts are published before the slow ranking.
  const bool hasDigit = threadIdx.x < digits;
  u32 own = 0;
  if (hasDigit) {
#pragma unroll
    for (int w = 0; w < blockWarps; w++) own += cursors[w][threadIdx.x];
    chain->publish(tile, chain->aggregate | own);
  }
  const u32 lower = sumOfLowerDigits(own);
  if (hasDigit) {
    u32 next = lower;
#pragma unroll
    for (int w = 0; w < blockWarps; w++) {
      const u32 inWarp = cursors[w][threadIdx.x];
      cursors[w][threadIdx.x] = next;
      next += inWarp;
    }
  }
  __syncthreads();

  u32 rank[items];
#pragma unroll
  for (int i = 0; i < items; i++) {
    const u32 digit = digitOf(key[i]), same = lanesWithDigit(digit), below = __popc(same & lanesBelow());
    rank[i] = cursor[digit] + below;
    __syncwarp();
    if (same >> lane() == 1) cursor[digit] = rank[i] + 1;
    __syncwarp();
    sortedKeys[rank[i]] = key[i];
  }

  V val[items];
  if constexpr (hasValues) {
    vals += tile * size + first;
#pragma unroll
    for (int i = 0; i < items; i++) val[i] = i * 32 < count - first ? vals[i * 32] : 0;
  }
  if (hasDigit) {
    const u64 start = starts[threadIdx.x];
    const u32 before = chain->countBefore(tile);
    chain->publish(tile, chain->inclusive | (before + own));
    offsets[threadIdx.x] = start + before - lower;
    if (tile == gridDim.x - 1) nextStarts[threadIdx.x] = start + before + own;
  }
  __syncthreads();

  const int left = count - threadIdx.x;
  u32 packedDigits[(items + 3) / 4] = {};
  dstKeys += threadIdx.x;
#pragma unroll
  for (int i = 0; i < items; i++) {
    const K k = sortedKeys[i * blockSize + threadIdx.x];
    const u32 digit = digitOf(k);
    K* const to = dstKeys + offsets[digit];
    if (i * blockSize < left) to[i * blockSize] = k;
    packedDigits[i / 4] |= digit << i % 4 * 8;
  }
  if constexpr (hasValues) {
    V* const sortedVals = (V*)sortedTile;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; i++) sortedVals[rank[i]] = val[i];
    __syncthreads();
    dstVals += threadIdx.x;
#pragma unroll
    for (int i = 0; i < items; i++) {
      V* const to = dstVals + offsets[u8(packedDigits[i / 4] >> i % 4 * 8)];
      const V v = sortedVals[i * blockSize + threadIdx.x];
      if (i * blockSize < left) to[i * blockSize] = v;
    }
  }
}

#define DIGITS_KERNEL(K) \
  KERNEL(threads) digits_##K(u64* counts, const K* keys, i64 n, int isFloat, K flip) { countDigits(counts, keys, n, isFloat, flip); }

#define SWEEP_KERNEL(name, K, isFloat, V, blockSize, items)                                                              \
  KERNEL(blockSize, 2)                                                                                                   \
  sweep_##name(DigitChain* chain, K* dstKeys, const K* keys, V* dstVals, const V* vals, int n, const u64* starts,        \
               u64* nextStarts, int shift, K flip, K padding) {                                                          \
    sweepTile<blockSize, items, isFloat>(chain, dstKeys, keys, dstVals, vals, n, starts, nextStarts, shift, flip, padding); \
  }

// digit_starts turns each place's counts into starts, with a block for each place.
KERNEL(digits) digit_starts(u64* counts) {
  u64& count = counts[blockIdx.x * digits + threadIdx.x];
  count = sumOfLowerDigits(count);
}
