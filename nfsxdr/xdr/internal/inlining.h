// Compiler hints. Most keep the common case in registers and the rare case out of line.
#ifndef NFSXDR_XDR_INTERNAL_INLINING_H_
#define NFSXDR_XDR_INTERNAL_INLINING_H_

// Forced inlining only slows an unoptimised build down.
#ifdef __OPTIMIZE__
#define NFSXDR_INLINE [[gnu::always_inline]] inline
#define NFSXDR_INLINE_LAMBDA __attribute__((always_inline))
#else
#define NFSXDR_INLINE inline
#define NFSXDR_INLINE_LAMBDA
#endif

#define NFSXDR_NOINLINE [[gnu::noinline]]
#define NFSXDR_COLD [[gnu::noinline, gnu::cold]]

// By default g++ takes "likely" for 90%, so that a loop with a few checks seems to end at once, and
// its variables get no registers.
#ifdef __clang__
#define NFSXDR_EXPECT(condition, value) __builtin_expect(condition, value)
#else
#define NFSXDR_EXPECT(condition, value) __builtin_expect_with_probability(condition, value, 0.99)
#endif
#define NFSXDR_LIKELY(condition) NFSXDR_EXPECT(static_cast<bool>(condition), 1)
#define NFSXDR_UNLIKELY(condition) NFSXDR_EXPECT(static_cast<bool>(condition), 0)

// Before a statement that calls the user's handler or visitor, where clang would not inline it.
#if defined(__OPTIMIZE__) && __has_cpp_attribute(clang::always_inline)
#define NFSXDR_INLINE_CALL [[clang::always_inline]]
#else
#define NFSXDR_INLINE_CALL
#endif

// For a function that calls the user's handlers: g++ has no NFSXDR_INLINE_CALL, and inlines all
// that such a function calls, except what is NFSXDR_NOINLINE.
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define NFSXDR_INLINE_CALLEES [[gnu::flatten]]
#else
#define NFSXDR_INLINE_CALLEES
#endif

// Marks a parameter that the result borrows, so that clang warns of a dangling one.
#if __has_cpp_attribute(clang::lifetimebound)
#define NFSXDR_BORROWED [[clang::lifetimebound]]
#else
#define NFSXDR_BORROWED
#endif

#ifdef __has_feature
#define NFSXDR_HAS_FEATURE(feature) __has_feature(feature)
#else
#define NFSXDR_HAS_FEATURE(feature) 0
#endif

namespace nfsxdr::internal {

#if defined(__SANITIZE_ADDRESS__) || NFSXDR_HAS_FEATURE(address_sanitizer)
inline constexpr bool kAddressSanitizer = true;
#else
inline constexpr bool kAddressSanitizer = false;
#endif

// Call it on the way to a fallback. The compiler then lays out every test that leads there as
// unlikely, yet does not build the fallback itself for size, as it would if that were cold.
NFSXDR_COLD inline void Rarely() { asm volatile(""); }

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_INLINING_H_
