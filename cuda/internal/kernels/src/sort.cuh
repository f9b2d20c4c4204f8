// Onesweep radix sort (Adinets and Merrill, 2022): one pass counts every digit,
// then each digit takes one pass, whose tiles find their places by look-back.
#pragma once
#include "base.cuh"

constexpr int digits = 256;
struct NoValue {};

// A SegmentTile is a tile of a sort within segments, each of which is swept as if it were alone. Some tiles are past their segment's end.
struct SegmentTile {
  i64 lo;  // of the segment
  int n;   // of the segment
  u32 rank;
  u64 segment;
};

// countDigits adds to counts[place][digit], for the keys that fall to one of some blocks. A block sees fewer than 2^32 keys.
template <class K> DEVICE void countDigits(u64* counts, const K* keys, i64 n, bool isFloat, K flip, u32 block, u32 blocks) {
  constexpr int places = sizeof(K), batch = 8;
  __shared__ u32 local[places * digits];
  for (int i = threadIdx.x; i < places * digits; i += threads) local[i] = 0;
  __syncthreads();
  for (i64 lo = i64(block) * threads * batch; lo < n; lo += i64(blocks) * threads * batch) {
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
  // x * -1 + -1 is ~x, but on the multiplier, which is idle. The compiler must not see that.
  const u32 minusOne = -gridDim.y;
  u32 agree[8];
#pragma unroll
  for (int bit = 0; bit < 8; bit++)
    asm volatile(
        "{.reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
        " vote.sync.ballot.b32 %0, p, -1; @!p mad.lo.u32 %0, %0, %3, %3;}"
        : "=r"(agree[bit])
        : "r"(digit), "r"(1 << bit), "r"(minusOne));
  u32 same = agree[0] & agree[1];
#pragma unroll
  for (int bit = 2; bit < 8; bit += 2)
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(same) : "r"(agree[bit]), "r"(agree[bit + 1]));  // and of three
  return same;
}

// storeIf has no branch, which would keep the loads for the next store from starting.
DEVICE void storeIf(bool wanted, u32* to, u32 x) {
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.u32 [%1], %2;}" ::"r"(u32(wanted)), "l"(__cvta_generic_to_global(to)), "r"(x));
}
DEVICE void storeIf(bool wanted, u64* to, u64 x) {
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.u64 [%1], %2;}" ::"r"(u32(wanted)), "l"(__cvta_generic_to_global(to)), "l"(x));
}
DEVICE void storeIf(bool wanted, uint4* to, uint4 x) {
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.v4.u32 [%1], {%2, %3, %4, %5};}" ::"r"(u32(wanted)), "l"(__cvta_generic_to_global(to)),
               "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w));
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

  // countBefore returns how many keys in so many earlier tiles have the thread's digit.
  // It reads several links at once, since each read is a trip to the L2 cache.
  DEVICE u32 countBefore(u32 tile, int earlier) {
    constexpr int batch = 4;
    u32 sum = 0;
    for (;;) {
      u32 seen[batch];
      const u32* const next = link(tile);
#pragma unroll
      for (int b = 0; b < batch; b++) {
        seen[b] = inclusive;
        if (b < earlier) asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(seen[b]) : "l"(next - (b + 1) * digits) : "memory");
      }
#pragma unroll
      for (int b = 0; b < batch; b++) {
        if (seen[b] == 0) break;
        sum += seen[b] & countMask;
        if (seen[b] & inclusive) return sum;
        tile--, earlier--;
      }
    }
  }
};

extern __shared__ uint4 sortedTile[];  // blockSize * items of the wider of K and V

// A DoubleBuffer holds a sort's keys or values. Each pass moves them from one array to the other.
template <class T> struct DoubleBuffer {
  T *primary, *spare;
  DEVICE T* after(int passes) const { return passes % 2 ? spare : primary; }
};

// sweepTile moves one tile of the portion of n keys at lo to its places for one digit,
// unless plan leaves that place out. starts has where each digit's keys go, and
// nextStarts gets the same for the next portion. padding is a key that sorts last.
// With segments, each is a portion of its own, and has its own starts for every place.
template <int blockSize, int items, bool isFloat, class K, class V>
DEVICE void sweepTile(DigitChain* chain, DoubleBuffer<K> allKeys, DoubleBuffer<V> allVals, i64 lo, int n, const u64* starts, u64* nextStarts,
                      const u32* plan, int place, K flip, K padding, const SegmentTile* segments) {
  constexpr int size = blockSize * items, blockWarps = blockSize / 32;
  constexpr bool hasValues = sizeof(V) > 1;
  __shared__ u32 cursors[blockWarps][digits];
  __shared__ i64 offsets[digits];
  __shared__ SegmentTile portion;  // rather than in registers, which are scarce
  K* const sortedKeys = (K*)sortedTile;
  u32* const cursor = cursors[warp()];
  const u32 flipDigit = flip >> 8 * place;
  // Each phase picks other bytes to throw away, or the compiler would keep every digit in a register.
  const auto digitOf = [=](K key, int phase = 0) {
    const u64 bits = ordered(key, isFloat, K(0));
    u32 picked;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(u32(bits)), "r"(u32(bits >> 32)), "r"(place | phase << 4));
    return (picked ^ flipDigit) % digits;
  };

#pragma unroll
  for (int d = 0; d < digits; d += 32) cursor[d + lane()] = 0;
  const u32 places = *plan, tile = takeTicket(&chain->tickets);
  if ((places >> place & 1) == 0) return;
  const SegmentTile at = segments ? segments[tile] : SegmentTile{lo, n, tile, 0};
  if (threadIdx.x == 0) portion = at;
  const int done = __popc(places & lowBits(place));
  const int count = min(at.n - int(at.rank) * size, size), first = warp() * 32 * items + lane();
  if (count <= 0) return;
  const K* const keys = allKeys.after(done) + at.lo + (at.rank * size + first);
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

  u32 packedRanks[(items + 1) / 2], lanesAbove;
  asm("mov.u32 %0, %%lanemask_gt;" : "=r"(lanesAbove));
#pragma unroll
  for (int i = 0; i < items; i++) {
    const u32 digit = digitOf(key[i], 1), same = lanesWithDigit(digit);
    const u32 rank = cursor[digit] + __popc(same & lanesBelow());
    __syncwarp();
    if ((same & lanesAbove) == 0) cursor[digit] = rank + 1;
    __syncwarp();
    sortedKeys[rank] = key[i];
    packedRanks[i / 2] = i % 2 ? __byte_perm(packedRanks[i / 2], rank, 0x5410) : rank;
  }

  V val[items];
  if constexpr (hasValues) {
    const V* const vals = allVals.after(done) + portion.lo + (portion.rank * size + first);
#pragma unroll
    for (int i = 0; i < items; i++) val[i] = i * 32 < count - first ? vals[i * 32] : V{};
  }
  if (hasDigit) {
    const u64 start = starts[portion.segment * sizeof(K) * digits + threadIdx.x];
    const u32 before = chain->countBefore(tile, portion.rank);
    chain->publish(tile, chain->inclusive | (before + own));
    offsets[threadIdx.x] = start + before - lower;
    if (tile == gridDim.x - 1) nextStarts[threadIdx.x] = start + before + own;
  }
  __syncthreads();

  const int left = count - threadIdx.x;
  u32 packedDigits[(items + 3) / 4] = {};
  K* const dstKeys = allKeys.after(done + 1) + threadIdx.x;
#pragma unroll
  for (int i = 0; i < items; i++) {
    const K k = sortedKeys[i * blockSize + threadIdx.x];
    const u32 digit = digitOf(k);
    storeIf(i * blockSize < left, dstKeys + offsets[digit] + i * blockSize, k);
    packedDigits[i / 4] |= digit << i % 4 * 8;
  }
  if constexpr (hasValues) {
    V* const sortedVals = (V*)sortedTile;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; i++) sortedVals[u16(packedRanks[i / 2] >> i % 2 * 16)] = val[i];
    __syncthreads();
    V* const dstVals = allVals.after(done + 1) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < items; i++) {
      V* const to = dstVals + offsets[u8(packedDigits[i / 4] >> i % 4 * 8)];
      storeIf(i * blockSize < left, to + i * blockSize, sortedVals[i * blockSize + threadIdx.x]);
    }
  }
}

#define DIGITS_KERNEL(K)                                                                                                    \
  KERNEL(threads) digits_##K(u64* counts, const K* keys, i64 n, int isFloat, K flip, const SegmentTile* segments, int size) { \
    u32 block = blockIdx.x, blocks = gridDim.x;                                                                             \
    if (segments) { /* a block takes one tile of that size */                                                               \
      const SegmentTile at = segments[block];                                                                               \
      counts += at.segment * sizeof(K) * digits, keys += at.lo + at.rank * size, n = min(at.n - int(at.rank) * size, size); \
      block = 0, blocks = 1;                                                                                                \
    }                                                                                                                       \
    countDigits(counts, keys, n, isFloat, flip, block, blocks);                                                             \
  }

#define SWEEP_KERNEL(name, K, isFloat, V, blockSize, items, resident)                                                \
  KERNEL(blockSize, resident)                                                                                        \
  sweep_##name(DigitChain* chain, K* keys, K* spareKeys, V* vals, V* spareVals, i64 lo, int n, const u64* starts,    \
               u64* nextStarts, const u32* plan, int place, K flip, K padding, const SegmentTile* segments) {        \
    sweepTile<blockSize, items, isFloat>(chain, DoubleBuffer<K>{keys, spareKeys}, DoubleBuffer<V>{vals, spareVals}, lo, n, starts, \
                                         nextStarts, plan, place, flip, padding, segments);                          \
  }

// plan_passes turns each place's counts into starts, and sets a bit of plan for each place
// whose digit varies. It adds a place if their number is odd, so that the keys end in their own array.
KERNEL(digits) plan_passes(u32* plan, u64* counts, int places, u64 n) {
  u32 varying = 0;
#pragma unroll 1
  for (int place = 0; place < places; place++) {
    u64& count = counts[place * digits + threadIdx.x];
    if (!__syncthreads_or(count == n)) varying |= 1 << place;
    count = sumOfLowerDigits(count);
  }
  if (threadIdx.x == 0) *plan = __popc(varying) % 2 ? varying | (varying + 1) : varying;
}

// tile_segments gives segment s the tiles of a size from s + offsets[s] / size on, which are enough.
KERNEL(threads) tile_segments(SegmentTile* tiles, const i64* offsets, i64 size) {
  const i64 lo = offsets[blockIdx.x], end = offsets[blockIdx.x + 1];
#pragma unroll 1
  for (u32 rank = threadIdx.x; rank <= end / size - lo / size; rank += threads) tiles[blockIdx.x + lo / size + rank] = {lo, int(end - lo), rank, blockIdx.x};
}

// plan_segments turns the counts of each place of each segment into starts, a block for each.
KERNEL(digits) plan_segments(u64* counts, int places, const i64* offsets) {
  u64& count = counts[u64(blockIdx.x) * digits + threadIdx.x];
  count = offsets[blockIdx.x / places] + sumOfLowerDigits(count);
}
