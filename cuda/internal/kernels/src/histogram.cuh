// Histograms whose edges are never rounded.
#pragma once
#include "base.cuh"

using i8 = signed char;
using i16 = short;

constexpr int maxLocalBins = 8192;

// Edges holds the least T of each bin, and then the least past the last bin, for as many of those
// as T has. The host works them out exactly. (x - lo) * scale is an estimate of x's place among them.
template <class T> struct Edges {
  const T* edges;
  i64 count;
  f64 lo, scale;

  // binOf returns the last edge that is at most x, or -1. The estimate is within slack.
  DEVICE i64 binOf(T x, f64 slack) const {
    const f64 place = (f64(x) - lo) * scale;
    const i64 guess = max(min(i64(place), count - 2), 0ll);
    if (fabs(place - f64(guess) - 0.5) < 0.5 - slack) return guess;
    if (!(x >= edges[0])) return -1;
    if (x >= edges[count - 1]) return count - 1;
    if (edges[guess] <= x && x < edges[guess + 1]) return guess;
    i64 below = 0, above = count - 1;
    while (above - below > 1) {
      const i64 middle = (below + above) / 2;
      if (edges[middle] <= x) below = middle;
      else above = middle;
    }
    return below;
  }

  // An Estimate is the nearest edge, and how far past that an element seems to be.
  struct Estimate {
    int nearest;
    f32 past;
    DEVICE int bin() const { return nearest + (__float_as_int(past) >> 31); }
  };

  // estimate is for few edges, and works in T's own precision.
  DEVICE Estimate estimate(T x) const {
    constexpr f32 rounder = 3 << 22;  // adding it leaves the nearest integer in the low bits
    const f32 unlimited = sizeof(T) == 4 ? (f32(x) - f32(lo)) * f32(scale) : f32((f64(x) - lo) * scale);
    const f32 place = fminf(fmaxf(unlimited, -0.5f), f32(count) - 0.5f), rounded = place + rounder;  // a NaN goes below the first edge
    return {__float_as_int(rounded) - __float_as_int(rounder), place - (rounded - rounder)};
  }

  // quickBinOf is binOf for an estimate whose slack is under a quarter.
  DEVICE int quickBinOf(T x, f32 slack) const {
    const Estimate e = estimate(x);
    return fabsf(e.past) <= slack ? e.nearest - (x < edges[e.nearest]) : e.bin();
  }
};

// countBins adds src to counts. With no edges an element is its own bin. If quickSlack is not 0, there
// are at most maxLocalBins. A block sees fewer than 2^32 elements.
template <class T, class E> DEVICE void countBins(u64* counts, i64 bins, const T* src, i64 n, Edges<E> edges, f64 slack, f32 quickSlack) {
  __shared__ u32 withMargins[1 + maxLocalBins + 1];
  u32* const local = withMargins + 1;
  const int localBins = bins <= maxLocalBins ? bins : 0;
#pragma unroll 1
  for (int b = threadIdx.x; b < localBins + 2; b += threads) withMargins[b] = 0;
  __syncthreads();
  if (quickSlack > 0) {
    constexpr int batch = 64 / sizeof(E), tile = batch * threads;
    i64 lo = i64(blockIdx.x) * tile;
#pragma unroll 1
    for (; lo + tile <= n; lo += i64(gridDim.x) * tile) {
      const T* const column = src + lo + threadIdx.x;
      int found[batch];
      f32 closest = 1;
#pragma unroll
      for (int k = 0; k < batch; k++) {
        const auto e = edges.estimate(column[k * threads]);
        found[k] = e.bin(), closest = fminf(closest, fabsf(e.past));
      }
      if (closest <= quickSlack) {
#pragma unroll
        for (int k = 0; k < batch; k++) found[k] = edges.quickBinOf(__ldca(column + k * threads), quickSlack);
      }
#pragma unroll
      for (const int bin : found) atomicAdd(&local[bin], 1);
    }
#pragma unroll 1
    for (lo += threadIdx.x; lo < n; lo += threads) atomicAdd(&local[edges.quickBinOf(src[lo], quickSlack)], 1);
  } else {
    forBatches<(sizeof(T) < 4 ? 1 : 4)>(n, [=](i64 i) { return src[i]; }, [&](i64, E x) {
      const u64 bin = edges.edges ? edges.binOf(x, slack) : i64(x);
      if (bin >= bins) return;
      if (localBins > 0) atomicAdd(&local[bin], 1);
      else atomicAdd(&counts[bin], 1ull);
    });
  }
  __syncthreads();
#pragma unroll 1
  for (int b = threadIdx.x; b < localBins; b += threads)
    if (local[b] > 0) atomicAdd(&counts[b], u64(local[b]));
}

// The edges of 8- and 16-bit integers are of a wider type E.
#define HISTOGRAM_KERNEL(T, E)                                                                                                      \
  KERNEL(threads, 6)                                                                                                                \
  histogram_##T(u64* counts, i64 bins, const T* src, i64 n, const E* edges, i64 count, f64 lo, f64 scale, f64 slack, f32 quickSlack) { \
    countBins(counts, bins, src, n, Edges<E>{edges, count, lo, scale}, slack, quickSlack);                                          \
  }
