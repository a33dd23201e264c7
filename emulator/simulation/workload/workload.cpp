#include "emulator/simulation/workload/workload.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/workload/model_stream.h"
#include "emulator/simulation/workload/nnapi_backend.h"
#include "emulator/simulation/workload/pipeline.h"

namespace nnemu {
namespace {

CacheToken token_for(const std::string& name) {
  const ContentHash hash = hash_of(std::as_bytes(std::span(name)));
  CacheToken token{};
  std::memcpy(token.data(), &hash, sizeof(hash));
  return token;
}

}  // namespace

CacheDirectory::CacheDirectory(const Scenario& scenario) : path_(scenario.cache_directory) {
  if (std::ranges::none_of(clients_of(scenario),
                           [](const WorkloadClient& client) { return client.spec->cache.has_value(); }))
    return;
  if (path_.empty()) {
    path_ = temporary_.emplace("nnemu-cache").path();
    return;
  }
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw InputError({scenario.file},
                     fmt::format("cannot write to the cache directory '{}': {}", path_, error.message()),
                     "Set cache_directory to a folder that you can write to.");
  }
}

Workload::Workload(const StreamServices& services)
    : cache_(services.world_context.scenario),
      input_pools_(services.world_context.result_cache),
      chains_(services.world_context.result_cache) {
  const std::vector<StreamSpec>& specs = services.world_context.scenario.workload;
  std::vector<std::vector<Stream*>> stages(specs.size());
  for (const WorkloadClient& client : clients_of(services.world_context.scenario)) {
    const Stream::Setup setup{services, limits_, static_cast<ClientIndex>(streams_.size()), *client.spec,
                              client.stage ? streams_[client.stream].get() : nullptr};
    streams_.push_back(make_stream(setup, client.name));
    if (client.stage) stages[client.stream].push_back(streams_.back().get());
  }
  for (std::size_t at = 0; at < specs.size(); ++at) {
    if (specs[at].after) streams_[*specs[at].after]->add_follower(*streams_[at]);
    if (specs[at].is_pipeline()) static_cast<Pipeline&>(*streams_[at]).set_stages(std::move(stages[at]));
  }
  for (const std::unique_ptr<Stream>& stream : streams_) services.runtime.background().start(stream->run());
}

std::unique_ptr<Stream> Workload::make_stream(const Stream::Setup& setup, const std::string& name) {
  if (setup.spec.is_pipeline()) return std::make_unique<Pipeline>(setup);
  if (!setup.spec.model) return std::make_unique<CpuStage>(setup, name);
  return std::make_unique<ModelStream>(setup, input_pools_, make_backend(setup));
}

std::unique_ptr<Backend> Workload::make_backend(const Stream::Setup& setup) {
  const StreamServices& services = setup.services;
  const StreamSpec& stream = setup.spec;
  BackendContext context{
      services.world_context, services.runtime, services.devices, limits_, stream, setup.client};
  if (stream.cache) context.cache = CacheSettings{cache_.path(), token_for(*stream.cache)};
  if (stream.framework == Framework::kNnapi) return make_nnapi_backend(std::move(context));
  return make_framework_backend(std::move(context), chains_);
}

std::vector<Unfinished> Workload::unfinished() const {
  std::vector<Unfinished> all;
  for (std::size_t at = 0; at < streams_.size(); ++at) {
    if (const std::uint64_t executions = streams_[at]->unfinished(); executions > 0)
      all.push_back({static_cast<ClientIndex>(at), executions});
  }
  return all;
}

std::vector<std::string> Workload::describe_waits() const {
  std::vector<std::string> lines;
  for (const std::unique_ptr<Stream>& stream : streams_) {
    if (auto line = stream->describe_wait()) lines.push_back(std::move(*line));
  }
  return lines;
}

}  // namespace nnemu
