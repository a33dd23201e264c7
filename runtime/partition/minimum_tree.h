#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <vector>

namespace nnemu {

// A segment tree that adds a value to a prefix of its elements in logarithmic time, and finds their minimum.
class MinimumTree {
 public:
  // All elements start as infinity.
  explicit MinimumTree(std::size_t size) : leaves_(std::bit_ceil(size + 1)), nodes_(2 * leaves_) {}

  void set(std::size_t at, double value) {
    // A leaf's value excludes what was added to its ancestors, because refresh() adds that back.
    for (std::size_t node = (leaves_ + at) / 2; node > 0; node /= 2) value -= nodes_[node].added;
    nodes_[leaves_ + at].smallest = value;
    for (std::size_t node = (leaves_ + at) / 2; node > 0; node /= 2) refresh(node);
  }

  // Adds `amount` to the elements in [0, end). The left siblings on the path from leaf `end` to the root
  // cover exactly that range.
  void add_before(std::size_t end, double amount) {
    for (std::size_t node = leaves_ + end; node > 1; node /= 2) {
      if (node % 2 == 1) {
        nodes_[node - 1].added += amount;
        nodes_[node - 1].smallest += amount;
      }
      refresh(node / 2);
    }
  }

  double smallest() const { return nodes_[1].smallest; }

  // Returns the first position if several elements are equal.
  std::size_t position_of_smallest() const {
    std::size_t node = 1;
    while (node < leaves_)
      node = nodes_[2 * node].smallest <= nodes_[2 * node + 1].smallest ? 2 * node : 2 * node + 1;
    return node - leaves_;
  }

 private:
  struct Node {
    // The minimum of this subtree, including `added`.
    double smallest = std::numeric_limits<double>::infinity();
    // The amount that was added to every element of this subtree.
    double added = 0;
  };

  void refresh(std::size_t node) {
    nodes_[node].smallest =
        std::min(nodes_[2 * node].smallest, nodes_[2 * node + 1].smallest) + nodes_[node].added;
  }

  // It exceeds the number of elements, so that add_before() has a leaf for an `end` equal to that number.
  std::size_t leaves_;
  // Node 1 is the root, node n has the children 2n and 2n + 1, and element i is node `leaves_` + i.
  std::vector<Node> nodes_;
};

}  // namespace nnemu
