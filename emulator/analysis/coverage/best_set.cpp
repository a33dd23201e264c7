#include "emulator/analysis/coverage/best_set.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "runtime/core/assert.h"

namespace nnemu {
namespace {

// Every size of set up to 6 divides this, so the bound is computed in whole numbers.
constexpr std::uint64_t kWholeShare = 60;

// One way to satisfy a group of equal needs.
struct NeedGroup {
  const Need* need = nullptr;
  const AdditionSet* members = nullptr;
  std::uint64_t weight = 0;
  std::size_t unchosen = 0;
};

// Branches on whether to choose one addition. The bound divides each group's weight equally among its
// unchosen members. A group is satisfied only if all of them are chosen, so the next k additions can gain no
// more than the k largest sums of those shares.
class BestSetSearch {
 public:
  BestSetSearch(std::size_t addition_count, BestSet known)
      : shares_(addition_count), best_(std::move(known)) {}

  BestSet run(std::vector<NeedGroup> groups, std::size_t budget, std::uint64_t satisfied) && {
    std::erase_if(groups, [&](const NeedGroup& group) { return group.unchosen > budget; });
    search(std::move(groups), budget, satisfied);
    std::ranges::sort(best_.chosen);
    return std::move(best_);
  }

 private:
  void search(std::vector<NeedGroup> open, std::size_t budget, std::uint64_t satisfied) {
    if (satisfied > best_.satisfied) best_ = {chosen_, satisfied};
    while (!open.empty()) {
      const auto [next, most_gain] = most_promising(open, budget);
      if (satisfied + most_gain <= best_.satisfied) return;
      const auto has_next = [next = next](const NeedGroup& group) {
        return std::ranges::binary_search(*group.members, next);
      };

      std::vector<NeedGroup> still_open;
      std::set<const Need*> met;
      std::uint64_t gain = 0;
      for (NeedGroup group : open) {
        if (has_next(group)) --group.unchosen;
        if (group.unchosen == 0) {
          if (met.insert(group.need).second) gain += group.weight;
        } else if (group.unchosen < budget) {
          still_open.push_back(group);
        }
      }
      std::erase_if(still_open, [&](const NeedGroup& group) { return met.contains(group.need); });
      chosen_.push_back(next);
      search(std::move(still_open), budget - 1, satisfied + gain);
      chosen_.pop_back();

      // The other branch never chooses it.
      std::erase_if(open, has_next);
    }
  }

  // Returns the addition with the largest share, and the bound on the gain.
  std::pair<std::uint32_t, std::uint64_t> most_promising(const std::vector<NeedGroup>& open,
                                                         std::size_t budget) {
    std::ranges::fill(shares_, 0);
    for (const NeedGroup& group : open) {
      for (const std::uint32_t member : *group.members)
        shares_[member] += group.weight * kWholeShare / group.unchosen;
    }
    for (const std::uint32_t member : chosen_) shares_[member] = 0;
    const auto largest = static_cast<std::uint32_t>(std::ranges::max_element(shares_) - shares_.begin());
    const auto end = shares_.begin() + static_cast<std::ptrdiff_t>(std::min(budget, shares_.size()));
    std::ranges::partial_sort(shares_, end, std::greater());
    return {largest, std::accumulate(shares_.begin(), end, std::uint64_t{0}) / kWholeShare};
  }

  std::vector<std::uint64_t> shares_;
  AdditionSet chosen_;
  BestSet best_;
};

}  // namespace

std::vector<BestSet> find_best_sets(std::span<const Need> needs, std::size_t most) {
  NNEMU_ASSERT(most <= 6);
  std::map<Need, std::uint64_t> weights;
  std::uint64_t already = 0;
  std::size_t addition_count = 0;
  for (Need need : needs) {
    if (std::ranges::count(need, AdditionSet()) > 0) {
      ++already;
      continue;
    }
    for (AdditionSet& members : need) {
      std::ranges::sort(members);
      addition_count = std::max<std::size_t>(addition_count, members.back() + 1);
    }
    ++weights[std::move(need)];
  }
  std::vector<NeedGroup> groups;
  for (const auto& [need, weight] : weights) {
    for (const AdditionSet& members : need) groups.push_back({&need, &members, weight, members.size()});
  }
  // Each search must beat the result of the one before, so an addition that gains nothing is never chosen.
  std::vector<BestSet> best = {{.satisfied = already}};
  for (std::size_t budget = 1; budget <= most; ++budget)
    best.push_back(BestSetSearch(addition_count, best.back()).run(groups, budget, already));
  return best;
}

}  // namespace nnemu
