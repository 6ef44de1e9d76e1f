#pragma once

#include "proxbase/core/function/description.hpp"
#include "proxbase/iterates/iterate.hpp"

namespace proxbase {

/// An array whose coordinates are groups that partition its entries, of which it stores only some.
///
/// A group penalty with the same groups touches only the active ones.
template <Precision T = double>
class AtomIterate final : public Subscripted<AtomIterate<T>, Iterate<T>> {
  using Base = Subscripted<AtomIterate, Iterate<T>>;
  using Base::active;
  static constexpr std::string_view kName = "AtomIterate";

 public:
  AtomIterate(const Shape& shape, const Groups& groups)
      : Base(kName, {shape}, checked_count(Base::checked_shape(kName, shape).size(), groups)),
        groups_(groups),
        places_(locate(shape.size(), groups)),
        values_(zeroed<T>(shape.size())) {}
  AtomIterate(Index p, const Groups& groups) : AtomIterate(Shape{p}, groups) {}

  /// Stores the groups of an array that are not zero.
  template <Array X>
  AtomIterate(const X& x, const Groups& groups) : AtomIterate(Base::shape_of(x), groups) {
    this->assign_array(x);
  }

  /// With the groups of a group penalty.
  template <class SizeOrArray>
  AtomIterate(const SizeOrArray& x, const Description& penalty)
      : AtomIterate(x, groups_of(penalty)) {}

  AtomIterate(const AtomIterate& other)
      : Base(other),
        groups_(other.groups_),
        places_(other.places_),
        values_(zeroed<T>(other.size())) {
    for (const Index k : active().list())
      std::ranges::copy(other.values_of(k), values_of(k).begin());
  }
  AtomIterate(AtomIterate&&) = default;
  AtomIterate& operator=(const AtomIterate& other) { return *this = AtomIterate(other); }
  AtomIterate& operator=(AtomIterate&&) = default;
  ~AtomIterate() override = default;

  /// Activates group k and returns its values, in the group's own order. They never move, and
  /// belong to the iterate for as long as the group stays active.
  std::span<T> atom(Index k) {
    this->activate(k);
    return values_of(k);
  }

  [[nodiscard]] const Groups* groups() const override { return &groups_; }

  [[nodiscard]] T get(Index i) const override {
    const Place place = place_of(i);
    return active().slot(place.group) != 0 ? values_[place.position] : 0;
  }

  void set(Index i, T value) override {
    if (value != 0 || active().slot(place_of(i).group) != 0) store(i, value);
  }

  void drop_zeros() override {
    const auto list = active().list();
    active().keep_if([&](Index position) {
      return std::ranges::any_of(values_of(list[position]), [](T v) { return v != 0; });
    });
  }

  /// Group after group, in the order of their activation.
  [[nodiscard]] View<const T> stored_entries(const Staging& staging) const override {
    std::size_t count = 0;
    for (const Index k : active().list()) count += groups_.size(k);
    auto* const indices = staging.indices.take<Index>(count);
    auto* const values = staging.input.take<T>(count);
    Index next = 0;
    for_each_stored([&](Index i, T value) {
      indices[next] = i;
      values[next++] = value;
    });
    return {values, Entries::listed(this->layout(), {indices, count})};
  }

  void write_dense(T* out) const override {
    std::fill_n(out, this->size(), 0);
    for_each_stored([&](Index i, T value) { out[i] = value; });
  }

  void assign(const T* dense, std::string_view /*who*/) override {
    clear();
    for (Index j = 0; j < this->size(); ++j) {
      if (const Index i = groups_.member(j); dense[i] != 0) store(i, dense[i]);
    }
  }

  void assign_stored(const Iterate<T>& source, const View<const T>& values,
                     std::string_view /*who*/) override {
    const bool same_groups = source.groups() && source.groups()->same_as(groups_, this->size());
    if (!same_groups || !std::ranges::equal(source.active_coordinates(), active().list())) clear();
    for (Index e = 0; e < values.size; ++e) store(values.indices[e], values[e]);
  }

 private:
  struct Place {
    Index group;
    Index position;
  };

  static const Groups& groups_of(const Description& penalty) {
    if (!penalty.coordinate_groups())
      fail<TypeError>(kName, "groups must be groups or a group penalty, got ", penalty.name());
    return *penalty.coordinate_groups();
  }

  static Index checked_count(Index size, const Groups& groups) {
    groups.validate(kName);
    groups.check_size(kName, size);
    if (!groups.covers(size)) {
      fail(kName, "groups must partition the ", size, " entries, but hold only ",
           groups.start(groups.count(size)), "; give the others a group of weight 0");
    }
    return groups.count(size);
  }

  /// The place of each flat index, unless a division finds it.
  static std::shared_ptr<const std::vector<Place>> locate(Index size, const Groups& groups) {
    if (!groups.is_listed()) return nullptr;
    std::vector<Place> places(size);
    for (Index k = 0; k < groups.count(size); ++k) {
      for (Index j = groups.start(k); j < groups.start(k + 1); ++j)
        places[groups.member(j)] = {k, j};
    }
    return std::make_shared<const std::vector<Place>>(std::move(places));
  }

  [[nodiscard]] Place place_of(Index i) const {
    return places_ ? (*places_)[i] : Place{i / groups_.common_size(), i};
  }

  [[nodiscard]] std::span<T> values_of(Index k) const {
    return {values_.get() + groups_.start(k), static_cast<std::size_t>(groups_.size(k))};
  }

  template <class Visit>
  void for_each_stored(const Visit& visit) const {
    for (const Index k : active().list()) {
      for (Index j = groups_.start(k); j < groups_.start(k + 1); ++j)
        visit(groups_.member(j), values_[j]);
    }
  }

  void store(Index i, T value) {
    const Place place = place_of(i);
    if (active().slot(place.group) == 0) store_zero(place.group);
    values_[place.position] = value;
  }

  void store_zero(Index k) override {
    active().add(k);
    std::ranges::fill(values_of(k), 0);
  }

  void clear() {
    for (const Index k : active().list()) std::ranges::fill(values_of(k), 0);
    active().clear();
  }

  Groups groups_;
  std::shared_ptr<const std::vector<Place>> places_;
  /// Group after group.
  Zeroed<T> values_;
};

}  // namespace proxbase
