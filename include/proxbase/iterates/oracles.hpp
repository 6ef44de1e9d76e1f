#pragma once

// What the oracles of Function do with an iterate: its stored entries go to the kernels where the
// function's traits say that they suffice, and its dense form goes otherwise.

#include "proxbase/core/function.hpp"
#include "proxbase/iterates/sparse_iterate.hpp"

namespace proxbase {

namespace detail {

/// Whether the groups of f and of x have the same k-th group.
template <class T>
bool shares_group(const Description& f, const Iterate<T>& x, Index k) {
  const Groups& own = *x.groups();
  const Groups& other = *f.coordinate_groups();
  if (k >= other.count(x.size()) || own.size(k) != other.size(k)) return false;
  for (Index j = 0; j < own.size(k); ++j) {
    if (own.member(own.start(k) + j) != other.member(other.start(k) + j)) return false;
  }
  return true;
}

/// Whether f is a penalty, zero at zero, on groups among which are the active ones of x.
template <class T>
bool works_by_atoms(const Description& f, const Iterate<T>& x) {
  const Traits& traits = f.traits();
  const bool penalty = traits.sign_invariant && (traits.homogeneous || traits.folded_concave);
  return penalty && f.coordinate_groups() && x.groups() && !traits.takes_nonzeros &&
         std::ranges::all_of(x.active_coordinates(),
                             [&](Index k) { return shares_group(f, x, k); });
}

/// Whether f is a set that can be given the nonzeros of x.
template <class T>
bool projects_nonzeros(const Description& f, const Iterate<T>& x) {
  const Traits& traits = f.traits();
  return traits.takes_nonzeros && traits.indicator && (!traits.mirrors || x.layout().symmetric);
}

/// The entries of x that a kernel needs, and how they are cut into calls.
template <class T>
struct NeededEntries {
  /// For a result that may list entries if `may_list`.
  NeededEntries(const Description& f, const Iterate<T>& x, const Staging& staging, bool may_list)
      : atoms(may_list && works_by_atoms(f, x) ? &x : nullptr),
        are_nonzeros(may_list && projects_nonzeros(f, x)),
        view(atoms || are_nonzeros || (may_list && f.preserves_zeros()) ? x.stored_entries(staging)
                                                                        : x.all_entries(staging)) {}

  explicit NeededEntries(const View<const T>& view) : view(view) {}

  /// Adds up `visit(part)`, where `part.first` counts from the start of the view.
  template <class F>
  double add_up(const F& f, FunctionRef<double(View<const T>)> visit) const {
    if (!atoms)
      return f.over_blocks(
          view.size, [&](Index offset, Index count) { return visit(view.part(offset, count)); });
    double total = 0;
    Index offset = 0;
    for (const Index k : atoms->active_coordinates()) {
      View<const T> atom = view.part(offset, atoms->groups()->size(k));
      atom.group = k;
      total += visit(atom);
      offset += atom.size;
    }
    return total;
  }

  const Iterate<T>* atoms = nullptr;
  bool are_nonzeros = false;
  View<const T> view;
};

/// Writes a result that is whole, or lists its nonzeros, to an array.
template <class T>
void deliver(const View<const T>& result, const Strided<T>& out) {
  if (result.indices) {
    detail::for_each_tile(
        out.strides, Entries::all(layout_of(out)),
        [&](Index /*i*/, Index first, const detail::Tile& tile) {
          tile.for_each_entry(
              [data = out.data + first](Index /*i*/, Index offset) { data[offset] = 0; });
        });
  }
  scatter<T>(result, out);
}

/// The proximal point at some entries, in the workspace, and the value there if it is wanted.
template <class F, class T>
std::pair<double, View<const T>> prox_of_entries(const F& f, const Staging& staging,
                                                 const NeededEntries<T>& x, Step<T> step,
                                                 bool with_value) {
  const View<T> result(staging.output.take<T>(x.view.size), x.view);
  if (x.are_nonzeros)
    return {f.do_at_nonzeros(AtNonzeros<T>{{prox_oracle(with_value), x.view, result, step}}),
            result};
  const double value = x.add_up(f, [&](View<const T> in) {
    return prox_of<T>(f, in, step.part(in.first), {result.data + in.first, in}, with_value);
  });
  return {value, result};
}

template <class Out>
Shape shape_of_output(Out& out) {
  if constexpr (IterateType<Out>) {
    return out.shape();
  } else {
    return strided(out).shape;
  }
}

template <class T, class F, class Gamma>
Step<T> checked_prox(const F& f, const Staging& staging, const Layout& layout, const Gamma& gamma,
                     const Shape& out) {
  f.check_real(layout);
  if (out != layout.shape) fail(f.name(), "out must have shape ", layout.shape, ", got ", out);
  return staged_step<T>(f, gamma, layout, Strided<T>{}, staging.steps);
}

template <class F, class T>
double iterate_value(const F& f, const Staging& staging, const Iterate<T>& x) {
  f.check_real(x.layout());
  if (f.traits().takes_nonzeros && (f.is_smooth() || projects_nonzeros(f, x))) {
    const View<const T> nonzeros = x.stored_entries(staging);
    return f.do_at_nonzeros(AtNonzeros<T>{{Oracle::Value, nonzeros, {nullptr, nonzeros}}});
  }
  return NeededEntries<T>(f, x, staging, true).add_up(f, [&](View<const T> part) {
    return f.do_value(part, 0);
  });
}

/// From an iterate to an iterate or an array.
template <class F, class T, class Gamma, class Out>
double iterate_prox(const F& f, const Staging& staging, const Iterate<T>& x, const Gamma& gamma,
                    Out& out, bool with_value) {
  const Step<T> step = checked_prox<T>(f, staging, x.layout(), gamma, shape_of_output(out));
  bool may_list = step.is_scalar();
  if constexpr (IterateType<Out>)
    may_list = may_list && (x.layout().symmetric || !out.layout().symmetric);
  const auto [value, result] =
      prox_of_entries(f, staging, NeededEntries<T>(f, x, staging, may_list), step, with_value);
  if constexpr (!IterateType<Out>) {
    deliver<T>(result, strided(out));
  } else if (!result.indices) {
    out.assign(result.data, f.name());
  } else {
    out.assign_stored(x, result, f.name());
    // Such a function chooses the support.
    if (f.traits().takes_nonzeros) out.drop_zeros();
  }
  return value;
}

/// From an array to an iterate.
template <class F, Array X, class Gamma, class T>
double iterate_prox(const F& f, const Staging& staging, const X& x, const Gamma& gamma,
                    Iterate<T>& out, bool with_value) {
  const auto& source = stored(x);
  const Strided<const T> array = strided(source);
  const Layout layout{array.shape};
  const Step<T> step = checked_prox<T>(f, staging, layout, gamma, out.shape());
  const NeededEntries<T> all(staged_input(array, layout, staging.input));
  const auto [value, result] = prox_of_entries(f, staging, all, step, with_value);
  out.assign(result.data, f.name());
  return value;
}

template <class F, class X>
PROXBASE_NOINLINE auto prox_of_group(const F& f, const Staging& staging, X& x, Index k,
                                     double gamma) {
  using T = typename X::Scalar;
  const Groups* const penalized = f.coordinate_groups() ? &*f.coordinate_groups() : nullptr;
  const Groups* const groups = x.groups() ? x.groups() : penalized;
  check_index(f.name(), "k", k, groups->count(x.size()), "groups");
  if (x.layout().symmetric)
    fail(f.name(), "a step on one group would break the symmetry of a ", x.name());
  if (penalized && x.groups() && !shares_group(f, x, k)) {
    fail(f.name(), "x must have the groups of the penalty, but its group ", k, " differs");
  }
  const auto indices = groups->indices(k, staging.indices.take<Index>(groups->size(k)));
  const View<T> atom(staging.input.take<T>(groups->size(k)),
                     Entries::listed(x.layout(), indices, penalized ? k : Entries::kNoGroup));
  for (Index j = 0; j < atom.size; ++j) atom[j] = x.get(indices[j]);
  f.template do_prox<T>(atom, {gamma}, atom);
  for (Index j = 0; j < atom.size; ++j) x.set(indices[j], atom[j]);
  return std::span<const T>(atom.data, atom.size);
}

template <class F, class X>
auto iterate_prox_coordinate(const F& f, const Staging& staging, X& x, Index k, double gamma) {
  using T = typename X::Scalar;
  f.check_real(x.layout());
  if (x.groups() || f.coordinate_groups()) return prox_of_group(f, staging, x, k, gamma);
  check_index(f.name(), "k", k, x.size(), "entries");
  const auto step = [&](Index i) {
    return static_cast<T>(f.do_prox_entry(x.get(k), i, x.shape(), gamma));
  };
  const Index image = x.mirror(k);
  T& updated = *staging.input.take<T>(1) = step(std::max(k, image));
  if (image != k) {
    check_mirrored(f.name(), std::max(k, image), x.shape()[0], updated, step(std::min(k, image)),
                   max(abs(updated), abs(x.get(k))));
  }
  x.set(k, updated);
  return std::span<const T>(&updated, 1);
}

template <class F, class T>
void iterate_lla_weights(const F& f, const Staging& staging, const Iterate<T>& x,
                         const View<T>& out) {
  if (!works_by_atoms(f, x)) return f.do_lla_weights(x.all_entries(staging), out.data);
  for (Index k = 0; k < out.size; ++k) out[k] = static_cast<T>(f.lla_weight(0, k, x.shape()));
  NeededEntries<T>(f, x, staging, true).add_up(f, [&](View<const T> atom) {
    f.do_lla_weights(atom, &out[atom.group]);
    return 0.0;
  });
}

}  // namespace detail

template <IterateType X>
struct OraclesAt<X> {
  static double value(const auto& f, const X& x) {
    return detail::iterate_value(f, f.staging(), x);
  }
  /// A prox, where either x or `out` is an X.
  static double map(const auto& f, Oracle oracle, const auto& x, const auto& gamma, auto& out) {
    return detail::iterate_prox(f, f.staging(), x, gamma, out, gives_value_and_array(oracle));
  }
  static auto prox_coordinate(const auto& f, X& x, Index k, double gamma) {
    return detail::iterate_prox_coordinate(f, f.staging(), x, k, gamma);
  }
  static void lla_weights(const auto& f, const X& x, const View<typename X::Scalar>& out) {
    detail::iterate_lla_weights(f, f.staging(), x, out);
  }
};

}  // namespace proxbase
