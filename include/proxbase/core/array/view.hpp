#pragma once

#include <Eigen/Core>

#include "proxbase/core/array/shape.hpp"

namespace proxbase {

/// Some entries of an array: all of them, a run of them in memory order, or a list. A function that
/// is not separable sees all of them, or one of its groups.
struct Entries {
  static constexpr Index kNoGroup = -1;

  /// The layout of the whole array.
  const Layout* layout = nullptr;
  Index size = 0;
  /// The position at which a run starts.
  Index first = 0;
  /// The flat indices of a list, or null for a run.
  const Index* indices = nullptr;
  /// For a list that is one group of a group penalty, which group.
  Index group = kNoGroup;

  static Entries all(const Layout& layout) { return {&layout, layout.shape.size()}; }
  static Entries listed(const Layout& layout, std::span<const Index> indices,
                        Index group = kNoGroup) {
    // An empty span may have no address, which would make the list a run.
    static constexpr Index nowhere = 0;
    return {&layout, std::ssize(indices), 0, indices.empty() ? &nowhere : indices.data(), group};
  }

  [[nodiscard]] const Shape& shape() const { return layout->shape; }
  [[nodiscard]] bool is_whole() const { return indices == nullptr && size == shape().size(); }

  /// The flat indices of a list.
  [[nodiscard]] std::span<const Index> listed_indices() const {
    return {indices, static_cast<std::size_t>(size)};
  }

  [[nodiscard]] Entries part(Index offset, Index count) const {
    return {layout, count, first + offset, indices ? indices + offset : nullptr, group};
  }

  [[nodiscard]] Index flat_index(Index i) const {
    return indices ? indices[i] : layout->flat_index(first + i);
  }

  /// Their share of a constant term, which goes with the first entry so that it is counted once.
  [[nodiscard]] double share_of(double constant) const {
    if (constant == 0) return 0;
    const Index firsts = indices ? std::count(indices, indices + size, 0) : Index{first == 0};
    return firsts == 0 ? 0 : constant * static_cast<double>(firsts);
  }
};

/// The values of some entries, side by side in memory. It borrows them and their layout.
template <class T>
struct View : Entries {
  T* data = nullptr;

  // Field by field, since a copy of the whole goes through memory, and stalls on a short vector.
  View(T* data, const Entries& of)
      : Entries{of.layout, of.size, of.first, of.indices, of.group}, data(data) {}
  View(T* data, const Layout& layout) : View(data, all(layout)) {}
  View(T* data, const Layout&& layout) = delete;

  // NOLINTNEXTLINE(google-explicit-constructor): as T* converts to const T*
  operator View<const T>() const { return {data, *this}; }

  T& operator[](Index i) const { return data[i]; }
  [[nodiscard]] T* begin() const { return data; }
  [[nodiscard]] T* end() const { return data + size; }

  /// The values as an Eigen vector, in the order of memory.
  [[nodiscard]] auto map() const {
    using Vector = Eigen::VectorX<std::remove_const_t<T>>;
    return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Vector, Vector>>(data, size);
  }

  [[nodiscard]] View part(Index offset, Index count) const {
    return {data + offset, Entries::part(offset, count)};
  }
};

/// What a kernel reads. The precision is deduced from the other arguments, so an output converts.
template <class T>
using Input = View<const std::type_identity_t<T>>;

/// One number for all the entries of a view, or one for each.
template <class T>
struct Step {
  double scalar = 1;
  const T* entries = nullptr;

  [[nodiscard]] bool is_scalar() const { return entries == nullptr; }
  double operator[](Index i) const { return entries ? entries[i] : scalar; }
  [[nodiscard]] Step part(Index offset) const {
    return {scalar, entries ? entries + offset : nullptr};
  }

  /// The scalar step in the precision of the data, where it must stay positive and finite.
  [[nodiscard]] T rounded() const {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(clamp(scalar, Limits::min(), Limits::max()));
  }
};

/// Copies `from` to `to`, unless they are the same memory.
template <class T>
void assign(const View<T>& to, const Input<T>& from) {
  if (to.data != from.data) std::copy_n(from.data, from.size, to.data);
}

}  // namespace proxbase
