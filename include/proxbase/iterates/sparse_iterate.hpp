#pragma once

#include "proxbase/iterates/iterate.hpp"

namespace proxbase {

/// Refuses two mirror images that differ by more than rounding, for data of a given size.
template <Precision T>
void check_mirrored(std::string_view who, Index i, Index side, T value, T image, T scale) {
  if (abs(value - image) > std::sqrt(kEpsilon<T>) * scale) {
    fail(who, "a SymmetricSparseIterate must stay symmetric, but would hold ", value, " at ",
         Shape{i / side, i % side}, " and ", image, " at ", Shape{i % side, i / side});
  }
}

/// An iterate whose coordinates are entries. Their values lie side by side, as a kernel takes them.
template <Precision T>
class EntryIterate : public Iterate<T> {
 public:
  [[nodiscard]] T get(Index i) const final { return values_[active().slot(i)]; }

  void set(Index i, T value) final {
    if (active().slot(i) == 0) {
      if (value == 0) return;
      store_zero(i);
    }
    values_[active().slot(i)] = value;
  }

  void drop_zeros() final {
    if (std::find(values_.begin() + 1, values_.end(), T(0)) == values_.end()) return;
    active().keep_if([&](Index position) { return values_[position + 1] != 0; });
    values_.erase(std::remove(values_.begin() + 1, values_.end(), T(0)), values_.end());
  }

  void write_dense(T* out) const final {
    std::fill_n(out, this->size(), 0);
    const auto list = active().list();
    const auto mirrors = active().mirrors();
    for (std::size_t e = 0; e < list.size(); ++e) out[list[e]] = out[mirrors[e]] = values_[e + 1];
  }

 protected:
  using Iterate<T>::active;

  EntryIterate(std::string_view name, const Layout& layout)
      : Iterate<T>(name, layout, layout.shape.size()) {}

  /// The value of each active coordinate.
  [[nodiscard]] const T* values() const { return values_.data() + 1; }

  void clear() {
    active().clear();
    values_.resize(1);
  }

  void store_exactly(std::span<const Index> coordinates, const T* values) {
    values_.resize(coordinates.size() + 1);
    active().assign(coordinates);
    std::copy_n(values, coordinates.size(), values_.data() + 1);
  }

 private:
  void store_zero(Index k) final {
    values_.resize(this->nactive() + 2);
    active().add(k);
  }

  /// By slot, so that the first is the zero which every inactive entry reads.
  std::vector<T> values_{0};
};

/// An array of any shape that stores only some entries.
///
/// Reading and writing an entry take O(1), and a function that preserves zeros touches only the
/// stored ones.
template <Precision T = double>
class SparseIterate final : public Subscripted<SparseIterate<T>, EntryIterate<T>> {
  using Base = Subscripted<SparseIterate, EntryIterate<T>>;
  static constexpr std::string_view kName = "SparseIterate";

 public:
  explicit SparseIterate(const Shape& shape) : Base(kName, {Base::checked_shape(kName, shape)}) {}
  explicit SparseIterate(Index p) : SparseIterate(Shape{p}) {}

  /// Stores the nonzeros of an array.
  template <Array X>
  explicit SparseIterate(const X& x) : SparseIterate(Base::shape_of(x)) {
    this->assign_array(x);
  }

  [[nodiscard]] View<const T> stored_entries(const Staging& /*staging*/) const override {
    return {this->values(), Entries::listed(this->layout(), this->active_coordinates())};
  }

  void assign(const T* dense, std::string_view /*who*/) override {
    this->clear();
    for (Index i = 0; i < this->size(); ++i) {
      if (dense[i] != 0) this->set(i, dense[i]);
    }
  }

  void assign_stored(const Iterate<T>& /*source*/, const View<const T>& values,
                     std::string_view /*who*/) override {
    this->store_exactly(values.listed_indices(), values.data);
  }
};

/// A symmetric p × p matrix that stores only some entries, each once.
///
/// The flat indices r·p + c and c·p + r name one coordinate, which is listed with r ≥ c.
template <Precision T = double>
class SymmetricSparseIterate final
    : public Subscripted<SymmetricSparseIterate<T>, EntryIterate<T>> {
  using Base = Subscripted<SymmetricSparseIterate, EntryIterate<T>>;
  static constexpr std::string_view kName = "SymmetricSparseIterate";

 public:
  explicit SymmetricSparseIterate(const Shape& shape) : Base(kName, square(shape)) {}
  explicit SymmetricSparseIterate(Index p) : SymmetricSparseIterate(Shape{p, p}) {}

  /// Stores the nonzeros of the lower triangle of a matrix that is symmetric up to rounding.
  template <Array X>
  explicit SymmetricSparseIterate(const X& x) : SymmetricSparseIterate(Base::shape_of(x)) {
    this->assign_array(x);
  }

  [[nodiscard]] View<const T> stored_entries(const Staging& staging) const override {
    const auto list = this->active().list();
    const auto mirrors = this->active().mirrors();
    auto* const indices = staging.indices.take<Index>(2 * this->nactive());
    auto* const values = staging.input.take<T>(2 * this->nactive());
    std::ranges::copy(list, indices);
    std::copy_n(this->values(), list.size(), values);
    std::size_t count = list.size();
    for (std::size_t e = 0; e < list.size(); ++e) {
      indices[count] = mirrors[e];
      values[count] = values[e];
      count += mirrors[e] != list[e] ? 1 : 0;
    }
    return {values, Entries::listed(this->layout(), {indices, count})};
  }

  void assign(const T* dense, std::string_view who) override {
    const Index p = side();
    const T scale = largest_finite(dense, this->size());
    for (Index r = 0; r < p; ++r) {
      for (Index c = 0; c < r; ++c)
        check_mirrored(who, r * p + c, p, dense[r * p + c], dense[c * p + r], scale);
    }
    this->clear();
    for (Index r = 0; r < p; ++r) {
      for (Index c = 0; c <= r; ++c)
        this->set(r * p + c, std::isnan(dense[c * p + r]) ? dense[c * p + r] : dense[r * p + c]);
    }
  }

  void assign_stored(const Iterate<T>& source, const View<const T>& values,
                     std::string_view who) override {
    const auto list = Base::active_in(source).list();
    const auto mirrors = Base::active_in(source).mirrors();
    std::optional<T> scale;
    const T* image = values.data + list.size();
    for (std::size_t e = 0; e < list.size(); ++e) {
      if (mirrors[e] == list[e] || values[e] == *image++) continue;
      if (!scale) scale = largest_finite(values.data, values.size);
      check_mirrored(who, list[e], side(), values[e], image[-1], *scale);
    }
    this->store_exactly(list, values.data);
  }

 private:
  [[nodiscard]] Index side() const { return this->shape()[0]; }

  static Layout square(const Shape& shape) {
    if (Base::checked_shape(kName, shape).rank() != 2 || shape[0] != shape[1]) {
      fail(kName, "the matrix must be square, got shape ", shape);
    }
    return {.shape = shape, .symmetric = true};
  }

  static T largest_finite(const T* values, Index count) {
    T largest = 0;
    for (Index i = 0; i < count; ++i) {
      if (std::isfinite(values[i])) largest = max(largest, abs(values[i]));
    }
    return largest;
  }
};

}  // namespace proxbase
