#include "nfsxdr/session/server/internal/lock_index.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <utility>

namespace nfsxdr::internal {
namespace {

int HeightOf(const LockedRange* tree) { return tree != nullptr ? tree->height : 0; }

size_t SideOf(const LockedRange& range, const LockedRange& parent) {
  return std::pair(range.first, range.serial) < std::pair(parent.first, parent.serial) ? 0 : 1;
}

const LockedRange* FurthestNotOf(const LockOwner* owner, const LockedRange* tree) {
  return tree != nullptr ? tree->furthest[tree->furthest[0]->owner == owner ? 1 : 0] : nullptr;
}

const LockedRange* Further(const LockedRange* a, const LockedRange* b) {
  return a == nullptr || (b != nullptr && b->last > a->last) ? b : a;
}

LockedRange* Summarize(LockedRange* tree) {
  const auto [left, right] = tree->children;
  tree->height = 1 + std::max(HeightOf(left), HeightOf(right));
  const LockedRange* furthest = tree;
  for (const LockedRange* child : tree->children) {
    if (child != nullptr) furthest = Further(furthest, child->furthest[0]);
  }
  const LockOwner* owner = furthest->owner;
  const LockedRange* below = Further(FurthestNotOf(owner, left), FurthestNotOf(owner, right));
  tree->furthest = {furthest, tree->owner != owner ? Further(tree, below) : below};
  return tree;
}

// Puts the child on `side` in the place of `tree`.
LockedRange* Lift(LockedRange* tree, size_t side) {
  LockedRange* child = tree->children[side];
  tree->children[side] = child->children[1 - side];
  child->children[1 - side] = Summarize(tree);
  return Summarize(child);
}

LockedRange* Rebalance(LockedRange* tree) {
  const int lean = HeightOf(tree->children[1]) - HeightOf(tree->children[0]);
  if (std::abs(lean) < 2) return Summarize(tree);
  const size_t side = lean > 0 ? 1 : 0;
  LockedRange*& child = tree->children[side];
  if (HeightOf(child->children[1 - side]) > HeightOf(child->children[side]))
    child = Lift(child, 1 - side);
  return Lift(tree, side);
}

LockedRange* TreeWith(LockedRange* tree, LockedRange& range) {
  if (tree == nullptr) return Summarize(&range);
  LockedRange*& child = tree->children[SideOf(range, *tree)];
  child = TreeWith(child, range);
  return Rebalance(tree);
}

LockedRange* TreeWithout(LockedRange* tree, const LockedRange& range) {
  if (tree != &range) {
    LockedRange*& child = tree->children[SideOf(range, *tree)];
    child = TreeWithout(child, range);
    return Rebalance(tree);
  }
  const auto [left, right] = tree->children;
  if (right == nullptr) return left;
  LockedRange* next = right;
  while (next->children[0] != nullptr) next = next->children[0];
  next->children = {left, TreeWithout(right, *next)};
  return Rebalance(next);
}

}  // namespace

void LockIndex::Insert(LockedRange& range) {
  range.serial = ++last_serial_;
  range.children = {};
  root_ = TreeWith(root_, range);
}

void LockIndex::Erase(const LockedRange& range) { root_ = TreeWithout(root_, range); }

// Of the other owners' ranges that end late enough, it finds the one that starts first.
const LockedRange* LockIndex::FindOverlap(const LockedRange& wanted) const {
  const auto reaches = [&](const LockedRange* range) {
    return range != nullptr && range->owner != wanted.owner && range->last >= wanted.first;
  };
  for (const LockedRange* tree = root_; tree != nullptr;) {
    const bool is_left = reaches(FurthestNotOf(wanted.owner, tree->children[0]));
    if (!is_left && reaches(tree)) return tree->first <= wanted.last ? tree : nullptr;
    tree = tree->children[is_left ? 0 : 1];
  }
  return nullptr;
}

}  // namespace nfsxdr::internal
