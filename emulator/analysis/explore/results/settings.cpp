#include "emulator/analysis/explore/results/settings.h"

#include <charconv>
#include <cstdlib>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::explore {
namespace {

bool read_number(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

std::optional<Shard> shard_from(const char* rank, const char* size) {
  if (!is_set(rank) || !is_set(size)) return std::nullopt;
  return parse_shard(fmt::format("{}/{}", std::getenv(rank), std::getenv(size)),
                     fmt::format("{}/{}", rank, size));
}

}  // namespace

std::string describe(Shard shard) { return fmt::format("{}/{}", shard.index, shard.count); }

Shard parse_shard(std::string_view text, const std::string& origin) {
  const std::size_t slash = text.find('/');
  Shard shard;
  if (slash != std::string_view::npos && read_number(text.substr(0, slash), shard.index) &&
      read_number(text.substr(slash + 1), shard.count) && shard.index < shard.count)
    return shard;
  throw InputError({origin}, in_quotes(text) + " is not a shard",
                   "Write K/N with K from 0 to N-1: the two halves are 0/2 and 1/2.");
}

std::optional<Shard> shard_from_launcher() {
  // The MPI launchers are checked first, because mpirun may itself run under Slurm.
  if (const auto shard = shard_from("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) return shard;
  // MPICH sets these, and so do the launchers that are derived from it.
  if (const auto shard = shard_from("PMI_RANK", "PMI_SIZE")) return shard;
  // A Slurm batch script has a rank too, but it is a single process until it calls srun.
  if (is_set("SLURM_JOB_ID") && !is_set("SLURM_STEP_ID")) return std::nullopt;
  return shard_from("SLURM_PROCID", is_set("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS");
}

}  // namespace nnemu::explore
