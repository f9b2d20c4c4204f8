// Package device/half, where a Float16 is a u16. This is a part of go1.cuh.
#pragma once

namespace go::half {

#ifdef __CUDACC__
GO_FUNC u16 From(f32 x) { u16 h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
GO_FUNC f32 Float32(u16 h) { f32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
GO_FUNC u16 FMA(u16 a, u16 b, u16 c) { asm("fma.rn.f16 %0, %1, %2, %0;" : "+h"(c) : "h"(a), "h"(b)); return c; }
#elif defined(__FLT16_MAX__)
GO_FUNC u16 From(f32 x) { return bitCast<u16>(_Float16(x)); }
GO_FUNC f32 Float32(u16 h) { return bitCast<_Float16>(h); }
GO_FUNC u16 FMA(u16 a, u16 b, u16 c) { return bitCast<u16>(_Float16(f64(Float32(a)) * Float32(b) + Float32(c))); }
#else  // g++ before 12 builds everything else
u16 From(f32);
f32 Float32(u16);
u16 FMA(u16, u16, u16);
#endif

// An f32 has more than twice the digits, so rounding twice does no harm.
GO_FUNC u16 Add(u16 a, u16 b) { return From(Float32(a) + Float32(b)); }
GO_FUNC u16 Sub(u16 a, u16 b) { return From(Float32(a) - Float32(b)); }
GO_FUNC u16 Mul(u16 a, u16 b) { return From(Float32(a) * Float32(b)); }
GO_FUNC u16 Div(u16 a, u16 b) { return From(Float32(a) / Float32(b)); }

struct Half2 { u32 bits; };

GO_FUNC bool operator==(Half2 a, Half2 b) { return a.bits == b.bits; }
GO_FUNC Half2 Pack(u16 low, u16 high) { return {low | u32(high) << 16}; }
GO_FUNC u16 Low(Half2 h) { return u16(h.bits); }
GO_FUNC u16 High(Half2 h) { return u16(h.bits >> 16); }
GO_FUNC Half2 Div(Half2 a, Half2 b) { return Pack(Div(Low(a), Low(b)), Div(High(a), High(b))); }

#ifdef __CUDACC__
GO_FUNC Half2 Add(Half2 a, Half2 b) { asm("add.rn.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits)); return a; }
GO_FUNC Half2 Sub(Half2 a, Half2 b) { asm("sub.rn.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits)); return a; }
GO_FUNC Half2 Mul(Half2 a, Half2 b) { asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits)); return a; }
GO_FUNC Half2 FMA(Half2 a, Half2 b, Half2 c) { asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c.bits) : "r"(a.bits), "r"(b.bits)); return c; }
#else
GO_FUNC Half2 Add(Half2 a, Half2 b) { return Pack(Add(Low(a), Low(b)), Add(High(a), High(b))); }
GO_FUNC Half2 Sub(Half2 a, Half2 b) { return Pack(Sub(Low(a), Low(b)), Sub(High(a), High(b))); }
GO_FUNC Half2 Mul(Half2 a, Half2 b) { return Pack(Mul(Low(a), Low(b)), Mul(High(a), High(b))); }
GO_FUNC Half2 FMA(Half2 a, Half2 b, Half2 c) { return Pack(FMA(Low(a), Low(b), Low(c)), FMA(High(a), High(b), High(c))); }
#endif

}  // namespace go::half

namespace go::atomic {

// AddHalf takes a Float16 or a Half2.
template <bool ordered> GO_FUNC u16 AddHalf(u16* p, u16 v) {
  const Fences<ordered> fences(p);
  return update<u16, u16>(p, [=](u16 old) { return half::Add(old, v); });
}
template <bool ordered> GO_FUNC half::Half2 AddHalf(half::Half2* p, half::Half2 v) {
  const Fences<ordered> fences(p);
  return update(p, [=](half::Half2 old) { return half::Add(old, v); });
}

}  // namespace go::atomic
