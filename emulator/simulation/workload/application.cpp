#include "emulator/simulation/workload/application.h"

#include <cstring>

#include "emulator/models/loaded_model.h"
#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

CacheToken token_for(const std::string& name) {
  const ContentHash hash = hash_of(std::as_bytes(std::span(name)));
  CacheToken token{};
  std::memcpy(token.data(), &hash, sizeof(hash));
  return token;
}

}  // namespace

Application::Application(Runtime& runtime, const StreamSpec& stream, WorkloadLimits& limits,
                         ClientIndex client, std::string cache_directory)
    : runtime_(runtime),
      stream_(stream),
      limits_(limits),
      client_(client),
      cache_directory_(std::move(cache_directory)) {}

Result<std::shared_ptr<Compilation>> Application::configure(const std::vector<std::string>& devices) const {
  std::vector<Connection*> listed;
  for (const std::string& name : devices) {
    listed.push_back(runtime_.find_device(name));
    if (listed.back() == nullptr)
      return bad_data("{} is not among the devices, because it failed to connect", name);
  }
  auto compilation = std::make_shared<Compilation>(runtime_, stream_.model->model, client_, listed);
  NNEMU_TRY(compilation->set_preference(stream_.preference));
  NNEMU_TRY(compilation->set_priority(stream_.priority));
  if (stream_.cache) NNEMU_TRY(compilation->set_caching({cache_directory_, token_for(*stream_.cache)}));
  return compilation;
}

Task<> Application::compile(const std::vector<std::string>& devices) {
  limits_.count_compilation(stream_, runtime_.scheduler().now());
  const auto compiled = std::make_shared<CompiledModel>();
  const Result<std::shared_ptr<Compilation>> compilation = configure(devices);
  compiled->status = compilation.status();
  if (compilation.ok()) {
    compiled->compilation = *compilation;
    if (current_) compiled->compilation->set_earlier_failure(current_->status);
    compiled->status = co_await compiled->compilation->finish();
  } else {
    const Time now = runtime_.scheduler().now();
    runtime_.observer().compilation_ended({.client = client_,
                                           .model = stream_.model->model,
                                           .status = compiled->status,
                                           .began = now,
                                           .ended = now});
  }
  if (compiled->status.ok() && stream_.mode == Mode::kBurst) compiled->burst.emplace(compiled->compilation);
  current_ = compiled;
  co_return Done();
}

Task<> Application::launch() {
  exit();
  co_await compile(stream_.devices);
  if (!current_->status.ok() && stream_.on_error.devices) co_await compile(*stream_.on_error.devices);
  co_return Done();
}

Task<> Application::recover(std::shared_ptr<CompiledModel> failed) {
  if (const SharedFence in_progress = recovering_) {
    co_await Signal(*in_progress);
  } else if (recompiles() && failed == current_) {
    recovering_ = std::make_shared<Fence>();
    const std::vector<std::string>& devices =
        stream_.on_error.devices ? *stream_.on_error.devices : stream_.devices;
    co_await compile(devices);
    std::exchange(recovering_, nullptr)->signal();
  }
  co_return Done();
}

}  // namespace nnemu
