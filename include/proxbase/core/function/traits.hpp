#pragma once

#include <algorithm>
#include <cstddef>

namespace proxbase {

/// What is known of a function. They are values, not types, because parameters decide some.
struct Traits {
  bool smooth = false;
  bool proximable = false;
  /// A sum of terms of one entry each, each with a prox.
  bool separable = false;
  bool convex = false;
  /// 0 on a set and infinite off it.
  bool indicator = false;
  /// Separable, with each term and its prox 0 at 0.
  bool preserves_zeros = false;
  bool permutation_invariant = false;
  /// Depends on the magnitudes of the entries alone.
  bool sign_invariant = false;
  /// f(t x) = t f(x) for t > 0: a norm, or the indicator of a cone.
  bool homogeneous = false;

  /// Depends on the singular values of a matrix alone.
  bool of_singular_values = false;
  /// Never falls as an entry rises, among the arrays with no negative entry. See
  /// `Description::is_nondecreasing`, which also knows the cases that follow from other traits.
  bool nondecreasing = false;
  /// Convex and submodular, so that its prox on a box of scalar bounds is its prox, clipped.
  bool submodular = false;
  /// Concave in each magnitude, with a finite slope at zero: it has `lla_weights`.
  bool folded_concave = false;
  /// The last entry of x, or the last row, is an intercept, which solvers hide from other terms.
  bool intercept = false;
  /// The prox takes a step per entry, or per group if the function has groups.
  bool many_steps = false;
  /// Ignores the entries in none of its groups.
  bool frees_ungrouped = false;
  /// Has `do_at_nonzeros`: for the value and projection of a set, or for the value, derivatives and
  /// predictor of a smooth function.
  bool takes_nonzeros = false;
  /// Its prox reads one triangle and copies it to the other, so it takes the nonzeros of a
  /// symmetric iterate only.
  bool mirrors = false;
  /// Takes a tuple of arrays: see Layout::parts.
  bool takes_tuples = false;
  /// Can work on the arrays of a tuple where they lie: see Layout::arrays.
  bool takes_unjoined_tuples = false;
  /// Its value, prox and gradient cut a long array into blocks themselves.
  bool cuts_blocks = false;
  /// Calls code that must stay on the calling thread and see whole arrays, such as Python's.
  bool calls_back = false;
  /// Starts each prox from the last, so each sequence of inputs deserves its own copy.
  bool warm_started = false;
  /// Has `do_slope`.
  bool sloped = false;
  /// May throw because of the values of x, and not only its shape.
  bool may_throw = false;
  /// Has `do_prox_jvp`.
  bool differentiable_prox = false;
  /// Iterates to a tolerance, and tells a ConvergenceMonitor how that went.
  bool iterative = false;
  /// How many leading entries may have terms of their own although no parameter is an array.
  std::ptrdiff_t singled_out = 0;
  /// Holds complex numbers, so x is complex. Its kernels know only their real parts, and must not
  /// run: the oracles go through `do_on_pairs`.
  bool complex_data = false;
  /// How many wrappers deep it is.
  int depth = 0;
  /// The time that an entry takes, roughly, in copies of an entry.
  double cost = 1;

  /// Takes on the facts about execution of a function that this one calls. These hold whatever the
  /// caller does with it, unlike the mathematical properties, which a wrapper must state.
  void add_execution_of(const Traits& part) {
    calls_back |= part.calls_back;
    warm_started |= part.warm_started;
    may_throw |= part.may_throw;
    iterative |= part.iterative;
    complex_data |= part.complex_data;
    singled_out = std::max(singled_out, part.singled_out);
    depth = std::max(depth, part.depth);
    cost = std::max(cost, part.cost);
  }
};

}  // namespace proxbase
