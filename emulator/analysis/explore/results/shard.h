#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nnemu::explore {

// One process's part of a search: the runs whose number modulo `count` equals `index`.
struct Shard {
  std::uint64_t share_of(std::uint64_t runs) const { return runs / count + (index < runs % count ? 1 : 0); }
  std::uint64_t run_at(std::uint64_t position) const { return position * count + index; }
  bool is_whole() const { return count == 1; }

  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

std::string describe(Shard shard);  // Returns text such as "0/4".

// Parses "K/N", where K counts from 0. Throws an InputError that names `origin`.
Shard parse_shard(std::string_view text, const std::string& origin);

// Returns this process's shard if Open MPI or Slurm started it.
std::optional<Shard> shard_from_launcher();

}  // namespace nnemu::explore
