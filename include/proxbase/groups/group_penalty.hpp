#pragma once

#include <map>

#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/groups/batches.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// A sum of weighted terms, one for each of some disjoint groups. `Derived` works on batches:
///
///     double batch_value(batch, const T* in, double slack)
///     double batch_prox(batch, const T* in, Step<T> per_group, T* out, bool with_value)
///     void batch_prox_jvp(batch, const T* x, const T* v, Step<T> per_group, T* out)
///     void batch_kkt_violation(batch, const T* in, View<T> per_group)
///
/// In `batch_prox_jvp`, `out` may be v. Short groups of one size take their prox from
/// `group_prox_in_lanes()`, a function of a Bundle, its steps and its weights, for `map_fibers`.
template <class Derived>
class GroupPenalty : public Function<Derived> {
 public:
  static constexpr bool kOmitsNothing = true;

  [[nodiscard]] const Groups& groups() const { return *this->coordinate_groups(); }
  [[nodiscard]] const Parameter& weights() const { return given_weights_; }
  /// The weights to compute with, the defaults among them.
  [[nodiscard]] const Parameter& group_weights() const { return weights_; }

  void check(const Layout& x) const {
    this->check_shape(x.shape);
    if (given_weights_.is_given()) check_weights(groups().count(x.shape.size()));
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return run<T>(x, nullptr, [&](const Batch& batch, const T* in, T* /*out*/) {
      return this->self().batch_value(batch, in, slack);
    });
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const std::optional<Fibers<T>> all = as_fibers(x, out);
    if (!all) return prox_batches(x, gamma, out, with_value);
    const Layout per_group{Shape{all->count}};
    const auto of_some = [&](Index first, Index count) {
      const Batch batch{{&per_group, count, first}, &groups(), all->length};
      BlockBuffer<T> steps;
      return prox_of_short_groups(batch, all->part(first, count),
                                  steps_of(batch, x, gamma, steps.data()), with_value);
    };
    const double cost = shared_ ? this->traits().cost * static_cast<double>(all->length) : 0;
    return reduce_blocks<double>(all->count, cost, of_some, std::plus<>(), kMostFibers);
  }

  /// See `run_short`. A vector that is one group needs no batching.
  template <Oracle O, class T>
    requires(O == Oracle::Value || O == Oracle::Prox)
  double on_short_vector(const T* x, Index n, double gamma, T* out) const {
    if (n == 0 || groups().common_size() != n)
      return run_short_apart<O>(this->self(), x, n, gamma, out);
    const Batch one{{&kShortLayouts[1], 1}, &groups(), n};
    if (O == Oracle::Value) return this->self().batch_value(one, x, 0);
    return this->self().batch_prox(one, x, Step<T>{gamma}, out, false);
  }

  /// The prox of fibers that are one group each.
  template <class T>
  std::optional<double> do_on_fibers(const FibersCall<T>& call) const {
    const Fibers<T>& fibers = call.fibers;
    if (call.oracle == Oracle::Value || groups().count(fibers.length) != 1 ||
        !groups().covers(fibers.length))
      return std::nullopt;
    const Layout per_group{Shape{fibers.count}};
    return prox_of_short_groups<T>({Entries::all(per_group), &groups(), fibers.length}, fibers,
                                   {call.gamma}, gives_value_and_array(call.oracle));
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const T* const points = x.group == Entries::kNoGroup ? batcher_.in_order(groups(), x) : x.data;
    run<T>(v, out.data, [&](const Batch& batch, const T* along, T* to) {
      BlockBuffer<T> steps;
      this->self().batch_prox_jvp(batch, points + batch.offset, along,
                                  steps_of(batch, x, gamma, steps.data()), to);
      return 0.0;
    });
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    for_each_group(g, out, [&](const Batch& batch, const T* in, const View<T>& to) {
      this->self().batch_kkt_violation(batch, in, to);
    });
  }

  /// A group that loses members keeps its weight; one that loses all is dropped.
  [[nodiscard]] Derived do_restrict(const Entries& kept) const {
    std::vector<std::vector<Index>> lists;
    std::vector<double> weights;
    for (auto& [k, members] : members_by_group(kept)) {
      lists.push_back(std::move(members));
      weights.push_back(weight(k));
    }
    Derived restricted = this->self();
    static_cast<GroupPenalty&>(restricted).set_groups(lists, weights, true);
    return restricted;
  }

 protected:
  /// `lam` is the factor of the weights. Without them a group has the root of its size if
  /// `by_size`, and else 1.
  GroupPenalty(std::string_view name, const Traits& traits, double lam, const Groups& groups,
               const Parameter& weights, bool by_size = true)
      : Function<Derived>(name, traits) {
    Traits& all = this->declared_traits();
    all.proximable = all.sign_invariant = all.many_steps = all.differentiable_prox = true;
    all.frees_ungrouped = !all.indicator;
    set_groups(groups, weights, by_size);
    weights_ = weights_at_level(lam, weights_);
  }

  [[nodiscard]] double weight(Index k) const {
    if (!weights_.is_uniform() && k >= weights_.shape().size()) {
      fail<IndexError>(this->name(), "there are weights for ", weights_.shape().size(),
                       " groups, but none for group ", k);
    }
    return weights_.at(k, weights_.shape());
  }

  /// For batches that use a workspace.
  void keep_to_one_thread() { shared_ = false; }

  /// Calls `write(batch, in, to)`, where `to` is the batch's part of a number per group.
  template <class T, class Write>
  void for_each_group(const View<const T>& x, T* out, const Write& write) const {
    run<T>(x, nullptr, [&](const Batch& batch, const T* in, T* /*out*/) {
      write(batch, in, View<T>(x.group == Entries::kNoGroup ? out + batch.first : out, batch));
      return 0.0;
    });
  }

 private:
  void set_groups(const Groups& groups, const Parameter& weights, bool by_size) {
    this->declare_groups(groups);
    weights_ = given_weights_ = kNonnegativeOrInfinite.check(this->name(), "weights", weights);
    if (groups.is_listed()) check_weights(groups.count(0));
    if (weights.shape().rank() > 1)
      fail(this->name(), "weights must be a vector, got shape ", weights.shape());
    if (weights.is_given()) return;
    std::vector<double> roots(groups.common_size() > 0 ? 1 : groups.count(0));
    for (Index k = 0; k < std::ssize(roots); ++k)
      roots[k] = by_size ? std::sqrt(groups.size(k)) : 1;
    weights_ = roots.size() == 1 ? Parameter(roots[0]) : Parameter(roots);
  }

  void check_weights(Index count) const {
    if (given_weights_.shape().rank() > 0 && given_weights_.shape() != Shape{count}) {
      fail(this->name(), "weights must have one entry for each of the ", count,
           " groups, got shape ", given_weights_.shape());
    }
  }

  /// For each group that has some, the places in `kept` of its members.
  [[nodiscard]] std::map<Index, std::vector<Index>> members_by_group(const Entries& kept) const {
    std::vector<std::pair<Index, Index>> places;
    places.reserve(kept.size);
    for (Index i = 0; i < kept.size; ++i) places.emplace_back(kept.indices[i], i);
    std::ranges::sort(places);
    std::map<Index, std::vector<Index>> members;
    if (!groups().is_listed()) {
      for (const auto& [index, place] : places)
        members[index / groups().common_size()].push_back(place);
      return members;
    }
    for (Index k = 0; k < groups().count(0); ++k) {
      for (const Index index : groups().indices(k, nullptr)) {
        const auto found = std::ranges::lower_bound(places, std::pair(index, Index{0}));
        if (found != places.end() && found->first == index) members[k].push_back(found->second);
      }
    }
    return members;
  }

  template <class T>
  double run(const View<const T>& x, T* out, Batcher::Visit<T> visit) const {
    return batcher_.run(groups(), x, out, shared_ ? this->traits().cost : 0, visit);
  }

  template <class T>
  double prox_batches(const View<const T>& x, Step<T> gamma, const View<T>& out,
                      bool with_value) const {
    return run<T>(x, out.data, [&](const Batch& batch, const T* in, T* to) {
      BlockBuffer<T> steps;
      return this->self().batch_prox(batch, in, steps_of(batch, x, gamma, steps.data()), to,
                                     with_value);
    });
  }

  /// The groups of a whole array, if they are short, of one size, and evenly spaced in memory.
  template <class T>
  std::optional<Fibers<T>> as_fibers(const View<const T>& x, const View<T>& out) const {
    const Index size = groups().common_size();
    if (size == 0 || size > kLongestInLanes || x.size < size * Pack<T>::width ||
        x.group != Entries::kNoGroup || !groups().is_consecutive() || !groups().covers(x.size))
      return std::nullopt;
    const Index count = groups().count(x.size);
    if (x.layout->order == Order::C) return Fibers<T>{x.data, out.data, count, size};
    if (x.shape() == Shape{count, size}) return Fibers<T>{x.data, out.data, count, size, count};
    return std::nullopt;
  }

  template <class T>
  double prox_of_short_groups(const Batch& batch, const Fibers<T>& fibers, Step<T> gamma,
                              bool with_value) const {
    BlockBuffer<T> step_space;
    BlockBuffer<T> weight_space;
    const auto in_lanes = [prox = this->self().group_prox_in_lanes(),
                           steps = detail::reader<T>(gamma, batch, 0, step_space),
                           weights = detail::reader<T>(weights_, batch, 0, weight_space)](auto& x,
                                                                                          Index j) {
      return prox(x, steps(FullLanes<T>{j}), weights(FullLanes<T>{j}));
    };
    return map_fibers<T>(fibers, in_lanes, [&](Index j, T* x) {
      const Batch one{batch.part(j, 1), batch.groups, fibers.length};
      return this->self().batch_prox(one, x, Step<T>{gamma[j]}, x, with_value);
    });
  }

  /// The step of each group of a batch, from those of the entries of x.
  template <class T>
  Step<T> steps_of(const Batch& batch, const Entries& x, Step<T> gamma, T* buffer) const {
    if (gamma.is_scalar() || x.group != Entries::kNoGroup) return {x.size > 0 ? gamma[0] : 1};
    for (Index j = 0, k = batch.first; j < batch.size; ++j, ++k) {
      buffer[j] = groups().size(k) == 0
                      ? 1
                      : gamma.entries[x.layout->position(groups().member(groups().start(k)))];
    }
    return {1, buffer};
  }

  Parameter given_weights_;
  Parameter weights_;
  Batcher batcher_;
  bool shared_ = true;
};

}  // namespace proxbase
