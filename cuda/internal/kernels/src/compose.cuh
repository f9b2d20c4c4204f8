// Small kernels that the other algorithms are composed of. They learn the
// types at run time, so they serve elements of any size without NVRTC.
#pragma once
#include "elements.cuh"

DEVICE u64 loadUnsigned(const void* at, int width) {
  return width == 1 ? *(const u8*)at : width == 2 ? *(const u16*)at : width == 4 ? *(const u32*)at : *(const u64*)at;
}

DEVICE void storeInteger(void* at, int width, u64 x) {
  if (width == 1) *(u8*)at = x;
  else if (width == 2) *(u16*)at = x;
  else if (width == 4) *(u32*)at = x;
  else *(u64*)at = x;
}

// convert changes the width of integers. sign is the sign bit of src, or 0 if it is unsigned.
KERNEL(threads) convert(u8* dst, int dstWidth, const u8* src, int srcWidth, u64 sign, i64 n) {
  FOR_EACH(i, n) storeInteger(dst + i * dstWidth, dstWidth, (loadUnsigned(src + i * srcWidth, srcWidth) ^ sign) - sign);
}

// move sets dst[i] to src[index[i]], or with no index to src[first + i*step]. An element is that many units.
#define MOVE_KERNEL(U)                                                                                              \
  KERNEL(threads) move_##U(U* dst, const U* src, i64 n, i64 units, const void* index, int width, i64 first, i64 step) { \
    tabulate(dst, n * units, [=](i64 unit) {                                                                        \
      const i64 i = units == 1 ? unit : unit / units;                                                               \
      return src[(index ? i64(Indices{index, width}[i]) : first + i * step) * units + (unit - i * units)];          \
    });                                                                                                             \
  }

// Segments

KERNEL(threads) mark_rows(u8* heads, i64 rows, i64 cols) { FOR_EACH(row, rows) heads[row * cols] = 1; }

KERNEL(threads) mark_offsets(u8* heads, const i64* offsets, i64 segments) {
  FOR_EACH(s, segments) if (offsets[s] < offsets[s + 1]) heads[offsets[s]] = 1;
}

// find_ends gives where each segment ends, or 0 for an empty one.
KERNEL(threads) find_ends(i64* ends, const i64* offsets, i64 segments) {
  FOR_EACH(s, segments) ends[s] = offsets[s] < offsets[s + 1] ? offsets[s + 1] : 0;
}

// Keys

// A Field is a part of a key that == looks at.
struct Field {
  u32 offset;
  u16 width, isFloat;
};

struct Keys {
  const u8* data;
  i64 size;
  const Field* fields;
  int count;

  // bits returns the same for a field of keys that are ==.
  DEVICE u64 bits(i64 i, Field f) const {
    const u64 x = loadUnsigned(data + i * size + f.offset, f.width);
    return f.isFloat && x == 1ull << (8 * f.width - 1) ? 0 : x;
  }

  DEVICE bool equal(i64 i, i64 j) const {
    for (int k = 0; k < count; k++) {
      const Field f = fields[k];
      const u64 x = bits(i, f);
      if (x != bits(j, f) || (f.isFloat && (f.width == 4 ? isnan(asFloat(u32(x))) : isnan(asFloat(x))))) return false;
    }
    return true;
  }

  DEVICE u64 hash(i64 i) const {
    constexpr u64 golden = 0x9E3779B97F4A7C15;
    u64 h = 0;
    for (int k = 0; k < count; k++) {
      h = (h ^ bits(i, fields[k])) * golden;
      h = (h ^ h >> 32) * golden;
    }
    return h;
  }
};

KERNEL(threads) mark_runs(u8* heads, i64 n, const u8* data, i64 size, const Field* fields, int count) {
  const Keys keys{data, size, fields, count};
  FOR_EACH(i, n) heads[i] = i == 0 || !keys.equal(i - 1, i);
}

// find_firsts leaves each key's first position, counted from 1, in a hash table of 2n slots that
// starts as zeros. A second launch finds them there, so only its results are right.
KERNEL(threads) find_firsts(u8* firsts, int width, u64* table, i64 n, const u8* data, i64 size, const Field* fields, int count) {
  const Keys keys{data, size, fields, count};
  FOR_EACH(i, n) {
    u64 first = i + 1;
    if (keys.equal(i, i)) {  // a NaN is a key of its own
      for (u64 s = __umul64hi(keys.hash(i), 2 * n);; s = s + 1 < 2 * n ? s + 1 : 0) {
        u64 held = *(volatile u64*)(table + s);
        if (held == 0 && (held = atomicCAS(table + s, 0, first)) == 0) break;
        if (!keys.equal(held - 1, i)) continue;
        if (first < held) atomicMin(table + s, first);
        else first = held;
        break;
      }
    }
    storeInteger(firsts + i * width, width, first - 1);
  }
}
