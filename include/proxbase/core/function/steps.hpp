#pragma once

#include "proxbase/core/array/sweep.hpp"
#include "proxbase/core/function/description.hpp"

namespace proxbase {

namespace detail {

[[noreturn]] PROXBASE_NOINLINE inline void refuse_step(const Description& f, double gamma) {
  fail(f.name(), "gamma must be ", kPositive.text, ", got ", gamma,
       gamma == 0 ? "; 1 / lipschitz() is 0 for a gradient with no Lipschitz constant, so use "
                    "minimize, or find a step by backtracking"
                  : "");
}

}  // namespace detail

inline double checked_step(const Description& f, double gamma) {
  if (!(gamma > 0 && gamma < kInfinity)) detail::refuse_step(f, gamma);
  return gamma;
}

namespace detail {

template <class T>
void check_steps(const Description& f, const View<const T>& steps) {
  const auto is_bad = [](auto step) { return select(step > 0 && step < kInfinity, 0, 1); };
  if (sum_of(steps, is_bad) == 0) return;
  for (const T step : steps) checked_step(f, step);
}

/// Gives each entry the step of its group, so that wrappers need not know about groups.
template <class From, class T>
void spread_group_steps(const Description& f, const Groups& groups,
                        const Strided<const From>& gamma, const View<T>& steps) {
  const Index count = groups.count(steps.size);
  if (gamma.shape != Shape{count}) {
    fail(f.name(), "gamma must be a number or one step per group, of shape ", Shape{count},
         ", got shape ", gamma.shape);
  }
  const bool covers = groups.covers(steps.size);
  if (!covers) std::ranges::fill(steps, 1);
  const bool are_runs = covers && groups.is_consecutive() && steps.layout->order == Order::C;
  for (Index k = 0; k < count; ++k) {
    const auto step = static_cast<T>(checked_step(f, gamma.data[k * gamma.strides[0]]));
    const Index start = groups.start(k);
    const Index end = groups.start(k + 1);
    if (are_runs && end + Pack<T>::width <= steps.size) {
      // Whole packs, whose overshoot the next groups overwrite.
      for (Index j = start; j < end; j += Pack<T>::width) Pack<T>(step).store(steps.data + j);
      continue;
    }
    for (Index j = start; j < end; ++j) steps[steps.layout->position(groups.member(j))] = step;
  }
}

}  // namespace detail

/// The step that a caller gave, a number or an array, checked and laid out like x.
template <class T, class Gamma, class Written>
Step<T> staged_step(const Description& f, const Gamma& given, const Layout& layout,
                    const Strided<Written>& out, const Workspace& workspace) {
  if constexpr (std::is_arithmetic_v<Gamma>) {
    return {checked_step(f, static_cast<double>(given))};
  } else {
    const auto& source = stored(given);
    const Strided<const ScalarIn<Gamma>> gamma = strided(source);
    if (gamma.shape.size() == 1) return {checked_step(f, *gamma.data)};
    if (!f.traits().many_steps) {
      fail(f.name(), "gamma must be one number for this function, got shape ", gamma.shape);
    }
    const auto scratch = [&] { return View<T>(workspace.take<T>(layout.shape.size()), layout); };
    const T* steps = nullptr;
    if (const auto& groups = f.coordinate_groups()) {
      detail::spread_group_steps(f, *groups, gamma, scratch());
      steps = scratch().data;
    } else if (!gamma.shape.broadcasts_to(layout.shape)) {
      fail(f.name(), "gamma of shape ", gamma.shape, " must broadcast to x, of shape ",
           layout.shape);
    } else {
      if constexpr (EigenColumn<Gamma>) refuse_column_on_square(f.name(), "gamma", layout.shape);
      const auto spread = gamma.broadcast_to(layout.shape);
      if constexpr (std::same_as<ScalarIn<Gamma>, T>) {
        if (spread.is_contiguous(layout.order) && !may_overlap(spread, out)) steps = spread.data;
      }
      if (steps == nullptr) steps = copied(spread, scratch()).data;
    }
    detail::check_steps(f, View<const T>(steps, layout));
    return {1, steps};
  }
}

}  // namespace proxbase
