#pragma once

#include "proxbase/separable/ind_pattern.hpp"
#include "proxbase/separable/separable.hpp"

namespace proxbase {

/// The diagonals from `below` under the main one to `above` over it: a pattern that takes no
/// memory.
struct Band {
  // NOLINTNEXTLINE(google-explicit-constructor): one width serves both sides
  Band(Index width) : Band(width, width) {}
  Band(Index below, Index above) : below(below), above(above) {}

  [[nodiscard]] static bool is_uniform() { return false; }
  [[nodiscard]] static double scalar() { return 1; }

  [[nodiscard]] double at(Index flat, const Shape& shape) const {
    const Index diagonal = flat % shape[1] - flat / shape[1];
    return -below <= diagonal && diagonal <= above ? 1 : 0;
  }

  const std::uint8_t* read_bytes(const Entries& entries, std::uint8_t* buffer) const {
    if (entries.indices != nullptr) {
      for (Index i = 0; i < entries.size; ++i)
        buffer[i] = static_cast<std::uint8_t>(at(entries.indices[i], entries.shape()));
    } else if (entries.size > 0) {
      read_run(entries, buffer);
    }
    return buffer;
  }

  Index below;
  Index above;

 private:
  /// Each row, or each column in F order, meets the band in one stretch.
  void read_run(const Entries& run, std::uint8_t* buffer) const {
    const bool by_rows = run.layout->order == Order::C;
    const Index length = run.shape()[by_rows ? 1 : 0];
    const Index before = std::min(by_rows ? below : above, run.shape().size());
    const Index after = std::min(by_rows ? above : below, run.shape().size());
    std::fill_n(buffer, run.size, std::uint8_t{0});
    for (Index line = run.first / length; line * length < run.first + run.size; ++line) {
      const auto place = [&](Index along) {
        return buffer +
               std::clamp<Index>(line * length + std::clamp<Index>(along, 0, length) - run.first, 0,
                                 run.size);
      };
      std::fill(place(line - before), place(line + after + 1), std::uint8_t{1});
    }
  }
};

/// The indicator of the banded matrices of a given shape.
///
/// Its prox zeroes the entries more than kl below the diagonal or ku above it. k is (kl, ku) or one
/// width for both; shape is (m, n), or p for a square matrix.
class IndBanded : public Separable<IndBanded, SupportRule, Band> {
 public:
  static constexpr bool kOmitsNothing = true;

  IndBanded(const Band& k, const Shape& shape)
      : Separable("IndBanded", SupportRule::kTraits, {}, k) {
    if (k.below < 0 || k.above < 0)
      fail(name(), "k must not be negative, got ", Shape{k.below, k.above});
    if (shape.rank() < 1 || shape.rank() > 2 || std::ranges::min(shape) < 0) {
      fail(name(), "shape must be p or (m, n), and not negative, got ", shape);
    }
    declare_shape({shape[0], shape[shape.rank() - 1]});
  }

  [[nodiscard]] const Band& k() const { return field<0>(); }
  [[nodiscard]] const Shape& matrix_shape() const { return assumed_shape(); }

  [[nodiscard]] IndPattern do_restrict(const Entries& kept) const {
    return IndPattern(Pattern::taken(k(), kept));
  }
};

}  // namespace proxbase
