// libnnemu_onnxruntime.so is a plug-in execution provider that gives a real ONNX Runtime program the direct
// devices of a scenario. This file has its entry points, and the callbacks that ONNX Runtime calls. No
// exception leaves any of them.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/base/text.h"
#include "tools/onnxruntime_provider/fused_kernel.h"

namespace nnemu::onnxruntime {
namespace {

constexpr const char* kVendor = "nnemu";

// ONNX Runtime often only logs such a failure, or falls back to the CPU, which would hide its reason.
OrtStatus* with_notice(OrtStatus* status) {
  if (status != nullptr) std::fprintf(stderr, "%s\n", api->GetErrorMessage(status));
  return status;
}

class FusedNode : public OrtNodeComputeInfo {
 public:
  explicit FusedNode(FusedKernel kernel) : OrtNodeComputeInfo{}, kernel_(std::move(kernel)) {
    ort_version_supported = kApiVersion;
    CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext*, void** state) -> OrtStatus* {
      *state = self;
      return nullptr;
    };
    Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
      return call_from_onnxruntime([&] { return static_cast<FusedNode*>(self)->kernel_.compute(context); });
    };
    ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  }

 private:
  FusedKernel kernel_;
};

class Provider : public OrtEp {
 public:
  Provider(std::string name, DelegateOptions options, std::shared_ptr<DelegatedSession> session)
      : OrtEp{}, name_(std::move(name)), options_(std::move(options)), session_(std::move(session)) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEp* self) noexcept { return static_cast<const Provider*>(self)->name_.c_str(); };
    GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* support) noexcept {
      return with_notice(call_from_onnxruntime([&] { return of(self).claim(graph, support); }));
    };
    Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, std::size_t count,
                 OrtNodeComputeInfo** nodes, OrtNode**) noexcept {
      return call_from_onnxruntime([&] { return of(self).compile({graphs, count}, fused, nodes); });
    };
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** nodes, std::size_t count) noexcept {
      for (OrtNodeComputeInfo* node : std::span(nodes, count)) delete static_cast<FusedNode*>(node);
    };
    OnRunStart = [](OrtEp* self, const OrtRunOptions*) noexcept {
      return call_from_onnxruntime([&] { return of(self).session_->begin_run(); });
    };
    OnRunEnd = [](OrtEp* self, const OrtRunOptions*, bool) noexcept {
      return call_from_onnxruntime([&] { return of(self).session_->end_run(); });
    };
    // ONNX Runtime then lets the threads that share a session take turns.
    IsConcurrentRunSupported = [](OrtEp*, bool* is_supported) noexcept -> OrtStatus* {
      *is_supported = false;
      return nullptr;
    };
  }

 private:
  static Provider& of(OrtEp* self) { return *static_cast<Provider*>(self); }

  Status claim(const OrtGraph* graph, OrtEpGraphSupportInfo* support) {
    NNEMU_TRY_VALUE(partitions, session_->offer(name_, options_, graph));
    const OrtNodeFusionOptions fusion{.ort_version_supported = kApiVersion,
                                      .drop_constant_initializers = true};
    for (const std::vector<const OrtNode*>& nodes : partitions)
      check(api->GetEpApi()->EpGraphSupportInfo_AddNodesToFuse(support, nodes.data(), nodes.size(), &fusion));
    return {};
  }

  Status compile(std::span<const OrtGraph* const> partitions, const OrtNode* const* fused,
                 OrtNodeComputeInfo** nodes) {
    NNEMU_TRY(session_->compile());
    std::vector<std::unique_ptr<FusedNode>> made;
    for (const OrtGraph* partition : partitions) {
      NNEMU_TRY_VALUE(claim, session_->find_claim(partition));
      made.push_back(
          std::make_unique<FusedNode>(FusedKernel(session_, std::move(claim), fused[made.size()])));
    }
    for (std::size_t at = 0; at < made.size(); ++at) nodes[at] = made[at].release();
    return {};
  }

  std::string name_;
  DelegateOptions options_;
  std::shared_ptr<DelegatedSession> session_;
};

// ONNX Runtime does not tell a provider which session it is for. But it creates all of a session's providers
// on one thread, and then offers them the graph, so those that are created in between belong together.
std::shared_ptr<DelegatedSession> session_being_created(ProgramHost& host) {
  thread_local std::weak_ptr<DelegatedSession> latest;
  std::shared_ptr<DelegatedSession> session = latest.lock();
  if (!session || session->was_offered_a_graph() || &session->host() != &host)
    latest = session = std::make_shared<DelegatedSession>(host);
  return session;
}

// A provider's options are the session's entries that are named "ep.<provider in lower case>.<option>".
std::map<std::string, std::string> options_for(const std::string& provider,
                                               const OrtSessionOptions* session) {
  const std::unique_ptr<OrtKeyValuePairs, decltype(api->ReleaseKeyValuePairs)> entries(
      ask<OrtKeyValuePairs*>(api->GetSessionOptionsConfigEntries, session), api->ReleaseKeyValuePairs);
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  std::size_t count = 0;
  api->GetKeyValuePairs(entries.get(), &keys, &values, &count);
  const std::string prefix = "ep." + to_lower(provider) + ".";
  std::map<std::string, std::string> options;
  for (std::size_t at = 0; at < count; ++at) {
    if (std::string_view(keys[at]).starts_with(prefix)) options[keys[at] + prefix.size()] = values[at];
  }
  return options;
}

// There is one for each name under which the library is registered. It offers one NPU, and the option
// `device` says which of the scenario's devices that is, because a test may change the scenario after
// registering.
class Factory : public OrtEpFactory {
 public:
  explicit Factory(std::string name) : OrtEpFactory{}, name_(std::move(name)) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEpFactory* self) noexcept {
      return static_cast<const Factory*>(self)->name_.c_str();
    };
    GetVendor = [](const OrtEpFactory*) noexcept { return kVendor; };
    GetVendorId = [](const OrtEpFactory*) noexcept -> std::uint32_t { return 0; };
    GetVersion = [](const OrtEpFactory*) noexcept { return NNEMU_VERSION; };
    GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const*, std::size_t,
                             OrtEpDevice** devices, std::size_t, std::size_t* count) noexcept {
      *count = 1;
      return api->GetEpApi()->CreateEpDevice(self, of(self).npu_.get(), nullptr, nullptr, devices);
    };
    CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const*,
                  std::size_t, const OrtSessionOptions* session, const OrtLogger*,
                  OrtEp** provider) noexcept {
      return with_notice(call_from_onnxruntime([&] { return of(self).create_provider(session, *provider); }));
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };
    // Tensors are in ordinary memory, so there is no allocator, no copying and no stream.
    CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
      *transfer = nullptr;
      return nullptr;
    };
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  }

 private:
  static Factory& of(OrtEpFactory* self) { return *static_cast<Factory*>(self); }

  Status create_provider(const OrtSessionOptions* session, OrtEp*& provider) const {
    NNEMU_TRY_VALUE(host, plugin::current_host());
    DelegateOptions options =
        parse_delegate_options(options_for(name_, session), host->world().scenario(), {});
    NNEMU_TRY(plugin::open_device(*host, options.device));
    provider = new Provider(name_, std::move(options), session_being_created(*host));
    return {};
  }

  std::string name_;
  std::unique_ptr<OrtHardwareDevice, decltype(OrtEpApi::ReleaseHardwareDevice)> npu_{
      ask<OrtHardwareDevice*>(api->GetEpApi()->CreateHardwareDevice, OrtHardwareDeviceType_NPU, 0U, 0U,
                              kVendor, nullptr),
      api->GetEpApi()->ReleaseHardwareDevice};
};

}  // namespace
}  // namespace nnemu::onnxruntime

extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(
    const char* name, const OrtApiBase* base, const OrtLogger* /*logger*/, OrtEpFactory** factories,
    std::size_t /*capacity*/, std::size_t* count) {
  using namespace nnemu::onnxruntime;
  const OrtApi* found = base->GetApi(kApiVersion);
  if (found == nullptr)
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "nnemu needs ONNX Runtime 1.24 or later");
  api = found;
  if (std::sscanf(base->GetVersionString(), "1.%d", &running_version) != 1)
    running_version = std::numeric_limits<int>::max();
  return call_from_onnxruntime([&] {
    factories[0] = new Factory(name);
    *count = 1;
    return nnemu::Status();
  });
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<nnemu::onnxruntime::Factory*>(factory);
  return nullptr;
}
