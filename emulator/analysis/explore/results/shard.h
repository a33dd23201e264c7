#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nnemu::explore {

// One process's part of a search: the runs whose number leaves `index` when divided by `count`.
struct Shard {
  std::uint64_t share_of(std::uint64_t runs) const { return runs / count + (index < runs % count ? 1 : 0); }
  std::uint64_t run_at(std::uint64_t place) const { return place * count + index; }
  bool is_whole() const { return count == 1; }

  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

std::string describe(Shard shard);  // "0/4"

// "K/N", with K from 0. Throws InputError, which names `origin`.
Shard parse_shard(std::string_view text, const std::string& origin);

// This process's rank, if Open MPI or Slurm started it.
std::optional<Shard> shard_from_launcher();

}  // namespace nnemu::explore
