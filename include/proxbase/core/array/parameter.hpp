#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "proxbase/core/array/made_once.hpp"
#include "proxbase/core/array/strided.hpp"

namespace proxbase {

/// A number or an array that broadcasts against x: weights, bounds, a center. It keeps its own copy
/// of the values, which never change, so copies of a function share them.
class Parameter {
 public:
  /// A parameter that was left out.
  Parameter() = default;

  // NOLINTBEGIN(google-explicit-constructor): callers pass numbers and arrays as they hold them
  Parameter(double value) : scalar_(value), given_(true) {}

  Parameter(std::initializer_list<double> values) : Parameter(std::vector(values)) {}

  template <Array X>
  Parameter(const X& values) : given_(true) {
    const auto& source = stored(values);
    const auto array = strided(source);
    const Layout layout{array.shape};
    std::vector<double> copy(array.shape.size());
    gather(array, View<double>(copy.data(), layout));
    *this = Parameter(array.shape, std::move(copy));
    column_ = EigenColumn<X>;
  }
  // NOLINTEND(google-explicit-constructor)

  /// From values in C order.
  PROXBASE_NOINLINE Parameter(const Shape& shape, std::vector<double> values) : given_(true) {
    uniform_ =
        !values.empty() && std::ranges::all_of(values, [&](double v) { return v == values[0]; });
    scalar_ = values.empty() ? 0 : values[0];
    if (shape.rank() > 0) array_ = std::make_shared<Stored>(shape, std::move(values));
  }

  /// This parameter, standing for `value` if it was left out.
  [[nodiscard]] Parameter otherwise(double value) const {
    Parameter result = *this;
    if (!given_) result.scalar_ = value;
    return result;
  }

  [[nodiscard]] bool is_given() const { return given_; }
  /// Whether it was given as an Eigen column vector.
  [[nodiscard]] bool is_column() const { return column_; }
  /// Whether one number, `scalar()`, serves every entry.
  [[nodiscard]] bool is_uniform() const { return uniform_ || !array_; }
  [[nodiscard]] double scalar() const { return scalar_; }

  [[nodiscard]] const Shape& shape() const {
    static constexpr Shape none;
    return array_ ? array_->shape : none;
  }

  /// The values in C order.
  [[nodiscard]] std::span<const double> values() const {
    return array_ ? std::span<const double>(array_->values) : std::span(&scalar_, 1);
  }

  template <class Predicate>
  [[nodiscard]] bool all(Predicate holds) const {
    return std::ranges::all_of(values(), holds);
  }

  /// The value that meets an entry of an array of the given shape.
  [[nodiscard]] double at(Index flat, const Shape& target) const {
    if (is_uniform()) return scalar_;
    return array_->shape.size() == target.size() ? array_->values[flat] : spread_at(flat, target);
  }

  /// The values that meet `entries`, if they lie side by side already; else null.
  template <Precision T>
  PROXBASE_INLINE const T* in_place(const Entries& entries) const {
    if (!covers(entries) || entries.indices != nullptr) return nullptr;
    return array_->in<T>(entries.layout->order) + entries.first;
  }

  /// The values that meet `entries`: in place, or else in `buffer`.
  template <Precision T>
  PROXBASE_NOINLINE const T* read(const Entries& entries, T* buffer) const {
    if (const T* const values = in_place<T>(entries)) return values;
    if (covers(entries)) {
      const double* const values = array_->values.data();
      for (Index i = 0; i < entries.size; ++i)
        buffer[i] = static_cast<T>(values[entries.indices[i]]);
    } else {
      gather(spread(entries.shape()), View<T>(buffer, entries));
    }
    return buffer;
  }

  /// The values that meet `entries`, as the parameter of a vector.
  [[nodiscard]] PROXBASE_NOINLINE Parameter take(const Entries& entries) const {
    if (!array_) return *this;
    std::vector<double> taken(entries.size);
    gather(spread(entries.shape()), View<double>(taken.data(), entries));
    return {Shape{entries.size}, std::move(taken)};
  }

  /// `op` of each value.
  template <class Op>
  [[nodiscard]] Parameter map(Op op) const {
    std::vector<double> mapped(values().size());
    std::ranges::transform(values(), mapped.begin(), op);
    return {shape(), std::move(mapped)};
  }

 private:
  /// The values as given, and as each precision and memory order needs them, made at first use.
  struct Stored {
    template <class T>
    using Copies = std::array<MadeOnce<std::vector<T>>, 2>;

    Stored(const Shape& shape, std::vector<double> values)
        : shape(shape), values(std::move(values)) {}

    template <class T>
    const T* in(Order order) {
      if constexpr (std::same_as<T, double>) {
        if (order == Order::C) return values.data();
      }
      const auto& copy = std::get<Copies<T>>(copies)[order == Order::F];
      return copy.get([&] { return converted<T>(order); }).data();
    }

    template <class T>
    [[nodiscard]] std::vector<T> converted(Order order) const {
      const Layout layout{shape, order};
      std::vector<T> copy(values.size());
      gather(Strided<const double>::contiguous(values.data(), {shape}),
             View<T>(copy.data(), layout));
      return copy;
    }

    Shape shape;
    std::vector<double> values;
    std::tuple<Copies<float>, Copies<double>> copies;
  };

  [[nodiscard]] bool covers(const Entries& entries) const {
    return array_ && array_->shape.size() == entries.shape().size();
  }

  [[nodiscard]] Strided<const double> spread(const Shape& target) const {
    return Strided<const double>::contiguous(values().data(), {shape()}).broadcast_to(target);
  }

  [[nodiscard]] PROXBASE_NOINLINE double spread_at(Index flat, const Shape& target) const {
    return spread(target)[flat];
  }

  std::shared_ptr<Stored> array_;
  double scalar_ = 0;
  bool uniform_ = true;
  bool given_ = false;
  bool column_ = false;
};

inline double largest_magnitude(const Parameter& p) {
  double largest = 0;
  for (const double v : p.values()) largest = std::max(largest, std::abs(v));
  return largest;
}

/// `op` of the values of some parameters that meet each other. They must broadcast together.
template <class Op, std::same_as<Parameter>... Parameters>
Parameter zip(Op op, const Parameters&... each) {
  Shape shape;
  ((shape = broadcast(shape, each.shape()).value()), ...);
  std::vector<double> values(shape.size());
  for (Index i = 0; i < shape.size(); ++i) values[i] = op(each.at(i, shape)...);
  return {shape, std::move(values)};
}

}  // namespace proxbase
