#pragma once

#include "proxbase/calculus/detail/parts/by_parts.hpp"
#include "proxbase/calculus/detail/parts/slice_map.hpp"
#include "proxbase/separable/zero_function.hpp"

namespace proxbase {

/// Σ fₖ(x[indicesₖ]) for a list of pairs (f, indices), over disjoint sets of flat indices.
///
/// Each function sees a vector, which Reshape can make a matrix of. The other entries are free. It
/// is separable if all its functions are. If some are group penalties instead, so is it: its groups
/// are theirs, term by term, and each entry of a separable term is a group of its own.
class SlicedSum : public Blockwise<SlicedSum, std::vector<AnyFunction>> {
 public:
  using Terms = std::vector<std::pair<AnyFunction, std::vector<Index>>>;

  explicit SlicedSum(const Terms& terms)
      : Blockwise("SlicedSum", column<0>(terms)), map_(Groups(column<1>(terms))) {
    slices().validate(name(), "terms");
    bool has_coordinates = true;
    for_each_part(fs(), [&](const AnyFunction& f, Index k) {
      f.check(layout_of_part(k));
      has_empty_part_ |= slices().size(k) == 0;
      has_coordinates &= f.is_separable() || f.coordinate_groups();
      // The constant of a function of no entries would belong to no coordinate.
      has_coordinates &=
          slices().size(k) > 0 || f.preserves_zeros() || f.is_homogeneous() || f.is_indicator();
    });
    if (has_coordinates) declare_coordinates();
  }

  [[nodiscard]] Terms terms() const {
    Terms result;
    for (Index k = 0; k < count(); ++k) {
      const auto indices = slices().indices(k, nullptr);
      result.emplace_back(fs()[k], std::vector(indices.begin(), indices.end()));
    }
    return result;
  }

  [[nodiscard]] const Groups& slices() const { return map_.slices(); }

  void check(const Layout& x) const { slices().check_size(name(), x.shape.size(), "terms"); }

  template <class T>
  double forward(const KernelCall<T>& call) const {
    if (call.x.group != Entries::kNoGroup) return run_on_group(call);
    if (coordinate_groups() && call.writes() == Writes::PerCoordinate) return write_per_group(call);
    const bool sees_all = call.x.is_whole() && call.x.size >= slices().least_size();
    if (!is_separable() || (sees_all && goes_by_parts(call.oracle)))
      return Blockwise::forward(call);
    if (call.oracle >= Oracle::LeftSlope) require_slopes();
    return map_.distribute<T>(call, [&](Index k, const KernelCall<T>& part) {
      return k == SliceMap::kFree ? run_on_free(part) : part.run(fs()[k]);
    });
  }

  [[nodiscard]] double do_prox_entry(double v, Index i, const Shape& /*shape*/,
                                     double gamma) const {
    const auto [k, place] = map_.slot(i);
    return k == SliceMap::kFree ? v : fs()[k].do_prox_entry(v, place, {slices().size(k)}, gamma);
  }

  /// A template, so that only a program that restricts compiles the function of no terms.
  template <class Any = AnyFunction>
  [[nodiscard]] Any do_restrict(const Entries& kept) const {
    if (!is_separable() && !coordinate_groups()) lacks("restrict");
    Terms restricted;
    for_each_cut(kept, [&](const AnyFunction& f, const Entries& own, std::vector<Index>& where) {
      AnyFunction part = f.do_restrict(own);
      if (own.size > 0) restricted.emplace_back(std::move(part), std::move(where));
    });
    return restricted.empty() ? Any(ZeroFunction()) : Any(SlicedSum(restricted));
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    double total = 0;
    for_each_cut(kept, [&](const AnyFunction& f, const Entries& own,
                           std::vector<Index>& /*where*/) { total += f.do_omitted_terms(own); });
    return total;
  }

  [[nodiscard]] Tasks plan(const Layout& x) const {
    return {count(), !slices().covers(x.shape.size()), has_empty_part_};
  }

  template <class T>
  double run_task(Index k, const Layout& x, const Operands<T>& whole) const {
    const Layout part = layout_of_part(k);
    const auto apply = [&](const Operands<T>& at) { return run_part(k, part, at); };
    if (const auto start = map_.run_start(k); start && x.order == Order::C)
      return apply(whole.from(*start));
    const auto indices = slices().indices(k, nullptr);
    const auto gather = [&](const T* array, T* to) {
      for_each_position(indices, x, [=](Index j, Index at) { to[j] = array[at]; });
    };
    const auto scatter = [&](const T* result) {
      for_each_position(indices, x,
                        [=, out = whole.out](Index j, Index at) { out[at] = result[j]; });
    };
    return through_copies<T>(k, slices().size(k), whole, gather, apply, scatter);
  }

 private:
  [[nodiscard]] Layout layout_of_part(Index k) const { return {{slices().size(k)}}; }

  void declare_coordinates() {
    Traits& traits = declared_traits();
    for (const auto trait : {&Traits::separable, &Traits::preserves_zeros, &Traits::sloped,
                             &Traits::folded_concave, &Traits::many_steps}) {
      traits.*trait = std::ranges::all_of(fs(), [&](const auto& f) { return f.traits().*trait; });
    }
    traits.cuts_blocks = is_separable();
    traits.singled_out = slices().least_size();
    if (is_separable()) return;
    std::vector<std::vector<Index>> lists;
    traits.frees_ungrouped = true;
    for_each_part(fs(), [&](const AnyFunction& f, Index k) {
      const auto indices = slices().indices(k, nullptr);
      const Groups own = f.coordinate_groups().value_or(Groups(1));
      traits.frees_ungrouped &= f.traits().frees_ungrouped || own.covers(slices().size(k));
      first_groups_.push_back(std::ssize(lists));
      for (Index g = 0; g < own.count(slices().size(k)); ++g) {
        auto& list = lists.emplace_back();
        for (Index j = own.start(g); j < own.start(g + 1); ++j)
          list.push_back(indices[own.member(j)]);
      }
    });
    declare_groups(lists);
  }

  /// So that a call fails whichever entries it concerns, and before it writes.
  void require_slopes() const {
    if (traits().sloped) return;
    for (const AnyFunction& f : fs()) {
      if (!f.traits().sloped) lacks("slopes, since its " + f.name() + " has none");
    }
  }

  /// The kernels of the zero function.
  template <class T>
  static double run_on_free(const KernelCall<T>& call) {
    const double value = indicator_at_projection<T>(call.x);
    if (call.writes() == Writes::Point || call.writes() == Writes::Tangent) {
      assign<T>(call.out, {call.v ? call.v : call.x.data, call.x});
    } else if (call.oracle == Oracle::KktViolation) {
      write_magnitudes<T>(call.x, call.out);
    } else if (call.writes() != Writes::Nothing) {
      write_constant<T>(0, call.x, call.out);
    }
    return value;
  }

  /// A call on one group goes to its term, as that term's own group or entry.
  template <class T>
  double run_on_group(KernelCall<T> call) const {
    const Index k =
        std::ranges::upper_bound(first_groups_, call.x.group) - first_groups_.begin() - 1;
    const Index own = call.x.group - first_groups_[k];
    const AnyFunction& f = fs()[k];
    const auto& groups = f.coordinate_groups();
    const Layout part = layout_of_part(k);
    Entries entries = Entries::listed(part, {&own, 1});
    if (groups) {
      entries =
          Entries::listed(part, groups->indices(own, places_.take<Index>(groups->size(own))), own);
      // The weight of a group at a given norm is asked for with that one number.
      entries.size = call.x.size;
    }
    call.x = {call.x.data, entries};
    call.out = {call.out.data, entries};
    if (groups || call.oracle != Oracle::GroupDescent) return call.run(f);
    std::array<T, 2> slopes{};
    f.do_slope<T>(call.x, Side::Left, {slopes.data(), entries});
    f.do_slope<T>(call.x, Side::Right, {slopes.data() + 1, entries});
    call.out[0] = static_cast<T>(steepest_descent<double>(*call.v, slopes[0], slopes[1]));
    return 0;
  }

  /// The violations or the weights of all groups.
  template <class T>
  double write_per_group(const KernelCall<T>& call) const {
    const Index groups = coordinate_groups()->count(0);
    T* const results = values_.take<T>(groups + call.x.size);
    T* const own = results + groups;
    for (Index k = 0; k < count(); ++k) {
      const Layout part = layout_of_part(k);
      for_each_position(slices().indices(k, nullptr), *call.x.layout,
                        [&](Index j, Index at) { own[j] = call.x[at]; });
      KernelCall<T>{call.oracle, {own, part}, {results + first_groups_[k], part}}.run_other(
          fs()[k]);
    }
    std::copy_n(results, groups, call.out.data);
    return 0;
  }

  /// Calls `visit(f, entries, where)` on each term, with those of its entries that are kept and
  /// their positions among all that are.
  void for_each_cut(
      const Entries& kept,
      FunctionRef<void(const AnyFunction&, const Entries&, std::vector<Index>&)> visit) const {
    std::vector<std::vector<Index>> places(count());
    std::vector<std::vector<Index>> positions(count());
    for (Index i = 0; i < kept.size; ++i) {
      const auto [k, place] = map_.slot(kept.indices[i]);
      if (k == SliceMap::kFree) continue;
      places[k].push_back(place);
      positions[k].push_back(i);
    }
    for (Index k = 0; k < count(); ++k) {
      const Layout part = layout_of_part(k);
      visit(fs()[k], Entries::listed(part, places[k]), positions[k]);
    }
  }

  /// Calls `visit(j, position in memory)` on each of the indices.
  template <class Visit>
  PROXBASE_KERNEL static void for_each_position(std::span<const Index> indices, const Layout& x,
                                                Visit visit) {
    const Index count = std::ssize(indices);
    if (x.order == Order::C) {
      PROXBASE_UNROLL for (Index j = 0; j < count; ++j) visit(j, indices[j]);
    } else {
      for (Index j = 0; j < count; ++j) visit(j, x.position(indices[j]));
    }
  }

  template <std::size_t I>
  static std::vector<std::tuple_element_t<I, Terms::value_type>> column(const Terms& terms) {
    std::vector<std::tuple_element_t<I, Terms::value_type>> result;
    result.reserve(terms.size());
    for (const auto& term : terms) result.push_back(std::get<I>(term));
    return result;
  }

  SliceMap map_;
  bool has_empty_part_ = false;
  /// For a group penalty, the number of the first group of each term.
  std::vector<Index> first_groups_;
  Workspace places_;
  Workspace values_;
};

}  // namespace proxbase
