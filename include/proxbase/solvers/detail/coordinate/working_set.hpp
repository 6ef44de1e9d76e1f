#pragma once

#include "proxbase/solvers/detail/coordinate/blocks.hpp"
#include "proxbase/solvers/detail/coordinate/coupled_expansion.hpp"
#include "proxbase/solvers/detail/coordinate/diagonal_expansion.hpp"

namespace proxbase::solvers {

/// The blocks that may move, and coordinate descent over them on the expansion of the loss plus
/// the penalty. It works on a whole x, in which the other entries stay as they are.
class WorkingSet {
 public:
  struct Block {
    /// Its number among the Blocks.
    Index id;
    /// Where its entries are in `entries()`.
    Index first;
    Index size;
    /// The inverse of the largest curvature in the block.
    double step = 0;
    /// Where its Hessian is kept, unless that is a multiple of the identity.
    std::optional<Index> hessian = {};
  };

  WorkingSet(const LinearModel& model, Term penalty, bool profiled, Index size)
      : all_(std::move(penalty), size),
        expansion_(expansion_of(model, profiled)),
        width_(model.width()),
        holds_(all_.count()) {}

  [[nodiscard]] const Blocks& all_blocks() const { return all_; }
  [[nodiscard]] const Term& penalty() const { return all_.penalty(); }
  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] Index size() const { return std::ssize(entries_); }
  [[nodiscard]] bool holds(Index id) const { return holds_[id] != 0; }
  [[nodiscard]] bool holds_all() const { return std::ssize(blocks_) == all_.count(); }
  [[nodiscard]] Expansion& expansion() { return *expansion_; }
  [[nodiscard]] const Expansion& expansion() const { return *expansion_; }
  /// For each entry, the point whose prox the last sweep made it.
  [[nodiscard]] const Vector& arguments() const { return arguments_; }

  void replace_penalty(Term penalty) { all_.replace(std::move(penalty)); }

  // After any of the next five, `set_gradient` must come before a sweep.

  /// Adds blocks that it does not hold.
  void add(std::span<const Index> ids) {
    const Columns& columns = expansion_->columns();
    std::vector<Index> features;
    for (const Index id : ids) {
      holds_[id] = 1;
      blocks_.push_back({id, size(), std::ssize(all_.members(id))});
      for (const Index flat : all_.members(id)) {
        entries_.push_back({flat, Columns::kNone, flat % width_});
        if (columns.slot(flat / width_) == Columns::kNone) features.push_back(flat / width_);
      }
    }
    expansion_->add_columns(distinct(std::move(features)));
    for (Entry& e : entries_ | std::views::reverse) {
      if (e.slot != Columns::kNone) break;
      e.slot = columns.slot(e.flat / width_);
    }
  }

  void borrow_all_columns() {
    expansion_->borrow_all_columns();
    for (Entry& e : entries_) e.slot = e.flat / width_;
  }

  /// Keeps the blocks for which `is_kept(id)`.
  void retain(FunctionRef<bool(Index)> is_kept) {
    std::vector<Index> ids;
    for (const Block& block : blocks_) {
      if (is_kept(block.id)) ids.push_back(block.id);
    }
    replace(ids);
  }

  /// Takes the first blocks of a list in place of its own, up to one that is repeated, and keeps
  /// the columns that they share. Returns how many it took.
  Index replace(std::span<const Index> ids) {
    for (const Block& block : blocks_) holds_[block.id] = 0;
    const auto repeated =
        std::ranges::find_if(ids, [&](Index id) { return std::exchange(holds_[id], 1) != 0; });
    ids = {ids.begin(), repeated};
    const Columns& columns = expansion_->columns();
    std::vector<Index> slots;
    for (const Index id : ids) {
      for (const Index flat : all_.members(id)) slots.push_back(columns.slot(flat / width_));
    }
    std::erase(slots, Columns::kNone);
    if (!columns.is_borrowed()) expansion_->retain(distinct(std::move(slots)));
    blocks_.clear();
    entries_.clear();
    stepped_ = 0;
    add(ids);
    return std::ssize(ids);
  }

  void set_hessian(PredictorHessian hessian) {
    expansion_->set_hessian(std::move(hessian));
    stepped_ = 0;
  }

  void set_gradient(const Matrix& theta, bool may_build_gram = true) {
    expansion_->set_gradient(theta, entries_, may_build_gram);
    arguments_.resize(size());
    if (stepped_ == 0) hessians_.clear();
    for (; stepped_ < blocks_.size(); ++stepped_) find_step(blocks_[stepped_]);
  }

  /// Steps each block in turn, or each that is not zero. Returns how far that has moved x, in the
  /// norm of `residual`.
  double sweep(Vector& x, bool skips_zeros) {
    double squares = 0;
    for (const Block& block : blocks_) {
      if (skips_zeros && is_zero(block, x)) continue;
      squares += all_.are_groups() ? step_group(block, x) : step_entry(block, x);
    }
    expansion_->end_sweep();
    return std::sqrt(squares);
  }

  /// The norm of the gradient mapping, with each entry over the root of its own curvature.
  double residual(const Vector& x) {
    expansion_->slopes(entries_, slopes_);
    double squares = 0;
    for (const Block& block : blocks_) {
      const auto own = entries_of(block);
      double* const point = slopes_.data() + block.first;
      for (Index i = 0; i < block.size; ++i) point[i] = x[own[i].flat] - block.step * point[i];
      all_.prox(block.id, point, block.step);
      for (Index i = 0; i < block.size; ++i)
        squares += weighted_square(x[own[i].flat] - point[i], block, own[i]);
    }
    return std::sqrt(squares);
  }

  /// The norm of x in the metric of the curvature.
  [[nodiscard]] double norm(const Vector& x) const {
    double squares = 0;
    for (const Entry& e : entries_) squares += x[e.flat] * x[e.flat] * expansion_->diagonal(e);
    return std::sqrt(squares);
  }

  [[nodiscard]] std::span<const Entry> entries_of(const Block& block) const {
    return entries().subspan(block.first, block.size);
  }

  [[nodiscard]] bool is_zero(const Block& block, const Vector& x) const {
    return std::ranges::all_of(entries_of(block), [&](const Entry& e) { return x[e.flat] == 0; });
  }

  /// The number of entries in the blocks that are not zero.
  [[nodiscard]] Index support(const Vector& x) const {
    Index count = 0;
    for (const Block& block : blocks_) count += is_zero(block, x) ? 0 : block.size;
    return count;
  }

 private:
  [[nodiscard]] std::unique_ptr<Expansion> expansion_of(const LinearModel& model,
                                                        bool profiled) const {
    if (model.is_coupled()) return std::make_unique<CoupledExpansion>(model, profiled);
    return std::make_unique<DiagonalExpansion>(model, profiled, all_.are_groups());
  }

  static std::vector<Index> distinct(std::vector<Index> list) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
    return list;
  }

  [[nodiscard]] double weighted_square(double change, const Block& block, const Entry& e) const {
    const double slope = change / block.step;
    return slope * slope / expansion_->diagonal(e);
  }

  void find_step(Block& block) {
    const auto own = entries_of(block);
    double largest = own.empty() ? 1 : 0;
    for (const Entry& e : own) largest = max(largest, expansion_->diagonal(e));
    block.hessian.reset();
    if (std::ranges::any_of(own, [&](const Entry& e) { return e.slot != own[0].slot; })) {
      block.hessian = std::ssize(hessians_);
      for (const Entry& a : own) {
        for (const Entry& b : own) hessians_.push_back((*expansion_)(a, b));
      }
      largest = max(largest, top_eigenvalue(hessian_of(block)));
    }
    block.step = 1 / largest;
  }

  [[nodiscard]] Eigen::Map<const Matrix> hessian_of(const Block& block) const {
    return {hessians_.data() + block.hessian.value_or(0), block.size, block.size};
  }

  /// By the power method, from the longest column. Any step below twice the inverse descends, so an
  /// estimate will do.
  double top_eigenvalue(const Eigen::Map<const Matrix>& a) {
    Index longest = 0;
    double estimate = a.colwise().norm().maxCoeff(&longest);
    point_ = a.col(longest);
    for (int round = 0; round < 6 && estimate > 0; ++round) {
      change_.noalias() = a.lazyProduct(point_) / estimate;
      estimate = change_.norm();
      point_.swap(change_);
    }
    return 1.02 * estimate;
  }

  double step_entry(const Block& block, Vector& x) {
    const Entry& e = entries_[block.first];
    double& value = x[e.flat];
    const double argument = arguments_[block.first] = value - block.step * expansion_->slope(e);
    const double stepped = all_.prox_entry(block.id, argument, block.step);
    const double change = stepped - std::exchange(value, stepped);
    if (change == 0) return 0;
    expansion_->move(e, change);
    return change * change / block.step;
  }

  /// Takes proximal gradient steps within a group. Those after the first use the group's own
  /// Hessian, and cost little beside the columns.
  double step_group(const Block& block, Vector& x) {
    const auto own = entries_of(block);
    expansion_->slopes(own, slopes_);
    auto argument = arguments_.segment(block.first, block.size);
    point_.resize(block.size);
    for (Index i = 0; i < block.size; ++i) point_[i] = x[own[i].flat];
    double squares = 0;
    for (int round = 0; round < (block.hessian ? kGroupRounds : 1); ++round) {
      if (round > 0) slopes_.noalias() += hessian_of(block).lazyProduct(change_);
      change_ = argument = point_ - block.step * slopes_;
      all_.prox(block.id, change_.data(), block.step);
      point_.swap(change_);
      change_ = point_ - change_;
      double moved = 0;
      for (Index i = 0; i < block.size; ++i) moved += weighted_square(change_[i], block, own[i]);
      if (round == 0) squares = moved;
      if (moved <= 0.01 * squares) break;
    }
    for (Index i = 0; i < block.size; ++i)
      change_[i] = point_[i] - std::exchange(x[own[i].flat], point_[i]);
    if (squares > 0) expansion_->move_group(own, change_);
    return squares;
  }

  static constexpr int kGroupRounds = 4;

  Blocks all_;
  std::unique_ptr<Expansion> expansion_;
  Index width_;
  std::vector<std::uint8_t> holds_;
  std::vector<Block> blocks_;
  std::vector<Entry> entries_;
  /// The blocks before this one have their steps.
  std::size_t stepped_ = 0;
  std::vector<double> hessians_;
  Vector arguments_;
  Vector slopes_;
  Vector point_;
  Vector change_;
};

}  // namespace proxbase::solvers
