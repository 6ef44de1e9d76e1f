#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

/// Which entries of an array may be nonzero, a byte for each.
class Pattern {
 public:
  /// The nonzero entries of an array.
  template <class Source>
    requires std::constructible_from<Parameter, Source>
  // NOLINTNEXTLINE(google-explicit-constructor): callers pass an array
  Pattern(const Source& source) {
    const Parameter& values = source;
    std::vector<std::uint8_t> kept(values.values().size());
    std::ranges::transform(values.values(), kept.begin(), [](double v) {
      if (std::isnan(v)) fail("IndPattern", "P must not hold NaN");
      return v != 0;
    });
    *this = Pattern(values.shape(), std::move(kept));
  }

  /// From flags in C order.
  Pattern(const Shape& shape, std::vector<std::uint8_t> kept)
      : uniform_(!kept.empty() && std::ranges::count(kept, kept.front()) == std::ssize(kept)) {
    kept.resize(kept.size() + kBytePadding);
    kept_ = std::make_shared<const std::vector<std::uint8_t>>(std::move(kept));
    flags_ = Strided<const std::uint8_t>::contiguous(kept_->data(), {shape});
  }

  [[nodiscard]] const Strided<const std::uint8_t>& flags() const { return flags_; }
  [[nodiscard]] bool is_uniform() const { return uniform_; }
  [[nodiscard]] double scalar() const { return *flags_.data; }
  [[nodiscard]] double at(Index flat, const Shape& /*shape*/) const { return flags_.data[flat]; }

  const std::uint8_t* read_bytes(const Entries& entries, std::uint8_t* buffer) const {
    if (entries.indices == nullptr && entries.layout->order == Order::C)
      return flags_.data + entries.first;
    gather(flags_, View<std::uint8_t>(buffer, entries));
    return buffer;
  }

  /// The flags of any field at some entries.
  static Pattern taken(const auto& field, const Entries& entries) {
    std::vector<std::uint8_t> kept(entries.size);
    for (Index i = 0; i < entries.size; ++i)
      kept[i] = field.at(entries.flat_index(i), entries.shape()) != 0;
    return {Shape{entries.size}, std::move(kept)};
  }
  [[nodiscard]] Pattern take(const Entries& entries) const { return taken(*this, entries); }

 private:
  std::shared_ptr<const std::vector<std::uint8_t>> kept_;
  Strided<const std::uint8_t> flags_;
  bool uniform_ = false;
};

/// The indicator of x = 0 wherever `kept` is 0.
struct SupportRule {
  static constexpr bool kPiecewiseLinear = true;

  static constexpr Traits kTraits{.convex = true,
                                  .indicator = true,
                                  .preserves_zeros = true,
                                  .sign_invariant = true,
                                  .homogeneous = true};

  template <Real V>
  Interval<V> domain(V /*x*/, V kept) const {
    const V reach = select(kept == 0, 0, V(kInfinity));
    return {-reach, reach};
  }

  template <Real V>
  auto contains(V x, double slack, V kept) const {
    return abs(x) <= select(kept == 0, V(slack), kInfinity);
  }

  template <Real V>
  V value(V x, V /*kept*/) const {
    return zero_or_nan(x);
  }

  template <Real V>
  V prox(V x, V /*gamma*/, V kept) const {
    return select(kept == 0, zero_or_nan(x), x);
  }

  template <Real V>
  Interval<V> slopes(V /*x*/, V /*kept*/) const {
    return {0, 0};
  }
};

/// The indicator of the arrays that are zero wherever P is.
///
/// Its prox zeroes those entries. x must have the shape of P.
class IndPattern : public Separable<IndPattern, SupportRule, Pattern> {
 public:
  static constexpr bool kOmitsNothing = true;

  explicit IndPattern(const Pattern& P) : Separable("IndPattern", SupportRule::kTraits, {}, P) {
    declare_shape(P.flags().shape);
  }

  [[nodiscard]] const Pattern& P() const { return field<0>(); }
};

}  // namespace proxbase
