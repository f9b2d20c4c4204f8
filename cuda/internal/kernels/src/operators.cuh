// The operators. A built-in one is given its neutral element at run time. That lets one
// kernel serve both min and max, and another both bitwise and and bitwise or.
#pragma once
#include "base.cuh"

template <class T, bool isExact> struct Operator {
  using Value = T;
  using Partial = T;                       // a result for some elements, or for none
  using Carry = T;                         // a running result between tiles
  static constexpr bool builtin = true;    // it commutes, and neutral serves as padding
  static constexpr bool exact = isExact;   // any order and grouping give the same bits
  static constexpr bool monotone = false;  // a scan must never step back by rounding
  T neutral;
};

template <class T> constexpr bool isInteger = T(1) / 2 == 0;

template <class T> struct CarryOfSum { using type = T; };
template <> struct CarryOfSum<f32> { using type = f64; };

template <class T> struct Sum : Operator<T, isInteger<T>> {
  using Carry = typename CarryOfSum<T>::type;
  static constexpr bool monotone = !isInteger<T>;
  template <class C> DEVICE C operator()(C a, C b) const { return a + b; }
};

// Prod is for integers.
template <class T> struct Prod : Operator<T, true> {
  DEVICE T operator()(T a, T b) const { return a * b; }
};

// A Scaled is a float whose exponent is kept apart.
template <class T> struct Scaled {
  T fraction;  // of magnitude in [0.5, 1), unless it is zero, infinite or NaN
  int exponent;

  Scaled() = default;
  DEVICE Scaled(T x) { fraction = frexp(x, &exponent); }
  DEVICE Scaled(T fraction, int exponent) : fraction(fraction), exponent(exponent) {}
  DEVICE explicit operator T() const { return ldexp(fraction, exponent); }
};

template <class T> constexpr bool isScaled = false;
template <class T> constexpr bool isScaled<Scaled<T>> = true;

// unrolling is how far to unroll a loop over partial results of type P. The code for a Scaled is long.
template <class P, int times> constexpr int unrolling = isScaled<P> ? 1 : times;

// FloatProd multiplies floats. The product of some elements may be far out of
// range although the running product is not, so partial results are Scaled.
template <class T> struct FloatProd {
  using Value = T;
  using Partial = Scaled<T>;
  using Carry = Partial;
  static constexpr bool builtin = true, exact = false, monotone = false;
  Partial neutral;

  DEVICE Partial operator()(Partial a, Partial b) const {
    // An exponent that reaches the limit stays there, as a serial product stays at zero or infinity.
    constexpr int limit = 32767;  // which fits a Link
    const T fraction = a.fraction * b.fraction;
    const bool doubled = fabs(fraction) < T(0.5);
    const int sum = max(min(a.exponent + b.exponent - doubled, limit), -limit);
    return {doubled ? 2 * fraction : fraction, abs(a.exponent) == limit ? a.exponent : abs(b.exponent) == limit ? b.exponent : sum};
  }
};

// Extreme is Go's min or max, for signed and unsigned integers alike.
template <class T> struct Extreme : Operator<T, true> {
  DEVICE T operator()(T a, T b) const {
    if constexpr (isInteger<T>) {
      return (a ^ this->neutral) > (b ^ this->neutral) ? a : b;
    } else {
      using U = Word<T>;
      U negate = bitCast<U>(this->neutral) & signBit<U>;
      U x = bitCast<U>(a) ^ negate, y = bitCast<U>(b) ^ negate;
      // Equal operands can differ only in the sign of zero, and or keeps a NaN a NaN.
      U least = asFloat(x) < asFloat(y) ? x : asFloat(y) < asFloat(x) ? y : x | y;
      return asFloat(least ^ negate);
    }
  }
};

// Logic is bitwise and if neutral is all ones, and bitwise or if it is zero.
template <class T> struct Logic : Operator<T, true> {
  DEVICE T operator()(T a, T b) const { return (a & b) | ((a | b) & ~this->neutral); }
};

template <class T> struct Xor : Operator<T, true> {
  DEVICE T operator()(T a, T b) const { return a ^ b; }
};

// A Maybe is a value, or for no elements, nothing.
template <class T> struct Maybe {
  T value;
  bool present;

  Maybe() = default;
  DEVICE Maybe(T value, bool present = true) : value(value), present(present) {}
  DEVICE explicit operator T() const { return value; }
};

template <class T> struct PlainOf { using type = T; };
template <class T> struct PlainOf<Maybe<T>> { using type = T; };
template <class T> struct PlainOf<Scaled<T>> { using type = T; };
template <class T> using Plain = typename PlainOf<T>::type;

// Custom is a user's operator, which sees neither padding nor its identity.
template <class T, class F> struct Custom {
  using Value = T;
  using Partial = Maybe<T>;
  using Carry = Partial;
  static constexpr bool builtin = false, exact = false, monotone = false;
  Partial neutral;
  F apply;

  DEVICE Partial operator()(Partial a, Partial b) const { return !a.present ? b : !b.present ? a : Partial(apply(a.value, b.value)); }
};

template <class T, class F> DEVICE Custom<T, F> custom(F apply) { return {{T(), false}, apply}; }

template <class Op, class T> DEVICE Op makeOperator(T neutral) { return Op{{neutral}}; }

// operand makes a partial result of what is an element if present, and otherwise padding.
template <class Op, class T> DEVICE typename Op::Partial operand(T x, bool present) {
  if constexpr (Op::builtin) return x;
  else return {x, present};
}

template <class T> DEVICE T fromLane(T x, int source) { return __shfl_sync(allLanes, x, source); }
template <class T> DEVICE Maybe<T> fromLane(Maybe<T> x, int source) {
  return {fromLane(x.value, source), fromLane(int(x.present), source) != 0};
}
template <class T> DEVICE Scaled<T> fromLane(Scaled<T> x, int source) { return {fromLane(x.fraction, source), fromLane(x.exponent, source)}; }
