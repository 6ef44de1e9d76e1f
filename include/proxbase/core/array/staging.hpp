#pragma once

// Kernels take contiguous arrays of one layout, with the output either the input itself or apart
// from it. Arrays that already are so go straight through; the others pass through a workspace.

#include "proxbase/core/array/strided.hpp"
#include "proxbase/core/array/workspace.hpp"

namespace proxbase {

template <class T>
Layout layout_of(const Strided<T>& array) {
  return {array.shape, array.order().value_or(Order::C)};
}

/// The layout to compute in: that of `out` if it is contiguous, or else that of `x`.
template <class T>
Layout layout_of(const Strided<const T>& x, const Strided<T>& out) {
  const auto order = out.order();
  return order ? Layout{x.shape, *order} : layout_of(x);
}

/// The entries of x, if it is a contiguous vector.
template <Array X>
std::optional<std::span<const ScalarIn<X>>> as_run(const X& x) {
  if constexpr (EigenStorage<X>) {
    if (X::IsVectorAtCompileTime && x.innerStride() == 1) return std::span(x.data(), x.size());
  } else if constexpr (std::ranges::contiguous_range<X> && !EigenExpression<X>) {
    return std::span(std::data(x), std::size(x));
  } else if constexpr (!EigenExpression<X>) {
    if (x.shape.rank() == 1 && x.strides[0] == 1) return std::span(x.data, x.shape[0]);
  }
  return std::nullopt;
}

/// Contiguous vectors of one length, which are the same memory or apart.
template <class T>
struct Runs {
  const T* in;
  T* out;
  Index size;
};

template <class X, class Out>
std::optional<Runs<ScalarIn<X>>> as_runs(const X& x, Out& out) {
  using T = ScalarIn<X>;
  const auto from = as_run(x);
  const auto to = as_run(out);
  if (!from || !to || from->size() != to->size()) return std::nullopt;
  const auto distance = std::abs(reinterpret_cast<std::intptr_t>(from->data()) -
                                 reinterpret_cast<std::intptr_t>(to->data()));
  if (distance != 0 && std::cmp_less(distance, from->size_bytes())) return std::nullopt;
  return Runs<T>{from->data(), const_cast<T*>(to->data()), std::ssize(*from)};
}

template <class From, class T>
View<const T> copied(const Strided<From>& from, const View<T>& to) {
  gather(from, to);
  return to;
}

template <class T>
View<const T> staged_input(const Strided<const T>& x, const Layout& layout,
                           const Workspace& workspace) {
  if (x.is_contiguous(layout.order)) return {x.data, layout};
  return copied(x, View<T>(workspace.take<T>(x.shape.size()), layout));
}

/// An output that a kernel writes as `view()`, and that `commit()` delivers.
template <class T>
class StagedOutput {
 public:
  /// `apart` asks for memory other than that of `out`, which some input shares.
  StagedOutput(const Strided<T>& out, const Layout& layout, const Workspace& workspace,
               bool apart = false)
      : out_(out),
        view_(!apart && out.is_contiguous(layout.order) ? out.data
                                                        : workspace.take<T>(out.shape.size()),
              layout) {}

  [[nodiscard]] const View<T>& view() const { return view_; }
  [[nodiscard]] bool is_direct() const { return view_.data == out_.data; }

  void commit() const {
    if (!is_direct()) scatter<T>(view_, out_);
  }

  /// An input of the same shape, for a kernel that may work in place. `writable` lets the output
  /// hold the copy, if one is needed: no error can follow.
  [[nodiscard]] View<const T> input(const Strided<const T>& x, const Workspace& workspace,
                                    bool writable) const {
    const Layout& layout = *view_.layout;
    const bool contiguous = x.is_contiguous(layout.order);
    if (contiguous && x.data == view_.data) return view_;
    const bool clashes = is_direct() && may_overlap(x, out_);
    if (contiguous && !clashes) return {x.data, layout};
    if (!is_direct() || (writable && !clashes)) return copied(x, view_);
    return copied(x, View<T>(workspace.take<T>(view_.size), layout));
  }

 private:
  const Strided<T>& out_;
  View<T> view_;
};

class AnyFunction;

/// The workspaces of the oracles.
struct Staging {
  Workspace input;
  Workspace output;
  Workspace steps;
  Workspace indices;
  Workspace layouts;
  Workspace magnitudes;
  /// The function of the pairs of a complex array, once there has been one.
  Cold<std::shared_ptr<const AnyFunction>> on_pairs;
};

}  // namespace proxbase
