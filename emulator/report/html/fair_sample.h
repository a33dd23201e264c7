#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace nnemu::html {

// Keeps a sample of items in limited memory. The caller gives each item a kind, and a weight that stands for
// its size. Every item is kept until the total weight exceeds the budget, and then half the items of the
// heaviest kind are dropped. Rare kinds are therefore kept completely, and a common kind keeps its first item
// and an even sample of the rest. Light items are kept in short consecutive runs, which show a pattern that
// single items would hide.
template <class Kind, class Item>
class FairSample {
 public:
  explicit FairSample(std::size_t budget) : budget_(budget) {}

  void add(const Kind& kind, std::size_t weight, Item item) {
    Pile& pile = piles_[kind];
    if (pile.seen == 0) pile.run = std::clamp<std::size_t>(kWeightOfRun / weight, 1, kLongestRun);
    const std::uint64_t number = pile.seen++;
    if (!pile.keeps(number)) return;
    pile.entries.push_back({number, weight, std::move(item)});
    pile.weight += weight;
    weight_ += weight;
    if (weight_ > budget_) thin();
  }

  // Returns the items sorted by kind, and then in the order in which they were added.
  std::vector<const Item*> kept() const {
    std::vector<const Item*> items;
    for (const auto& [kind, pile] : piles_) {
      for (const Entry& entry : pile.entries) items.push_back(&entry.item);
    }
    return items;
  }

 private:
  static constexpr std::size_t kLongestRun = 8;
  // A run holds as many items as fit in this weight, judging by the first item of the kind.
  static constexpr std::size_t kWeightOfRun = 64;

  struct Entry {
    std::uint64_t number;
    std::size_t weight;
    Item item;
  };
  // The kept items of one kind. The items are divided into runs of `run` items, and one run in every `stride`
  // is kept.
  struct Pile {
    bool keeps(std::uint64_t number) const { return number / run % stride == 0; }
    std::size_t spare_weight() const { return entries.size() > run ? weight : 0; }

    std::vector<Entry> entries;
    std::uint64_t seen = 0;
    std::uint64_t run = 1;
    std::uint64_t stride = 1;
    std::size_t weight = 0;
  };

  void thin() {
    Pile& pile = std::ranges::max_element(piles_, {}, [](const auto& each) {
                   return each.second.spare_weight();
                 })->second;
    if (pile.spare_weight() == 0) return;
    pile.stride *= 2;
    std::erase_if(pile.entries, [&](const Entry& entry) { return !pile.keeps(entry.number); });
    weight_ -= pile.weight;
    pile.weight = 0;
    for (const Entry& entry : pile.entries) pile.weight += entry.weight;
    weight_ += pile.weight;
  }

  std::size_t budget_;
  std::size_t weight_ = 0;
  std::map<Kind, Pile> piles_;
};

}  // namespace nnemu::html
