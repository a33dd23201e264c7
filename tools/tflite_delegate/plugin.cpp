// libnnemu_tflite.so is an external delegate that gives a real TFLite program the direct devices of a
// scenario. This file has its entry points, and the callbacks that TFLite calls. No exception leaves any of
// them.

#include <dlfcn.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/host/environment.h"
#include "runtime/core/format.h"
#include "tools/neuralnetworks/plugin_calls.h"
#include "tools/tflite_delegate/delegated_subgraph.h"
#include "tools/tflite_delegate/partition_kernel.h"
#include "tools/tflite_delegate/unclaimed_subgraphs.h"

namespace nnemu::tflite {
namespace {

constexpr const char* kDelegateNodeName = "NnemuDelegate";

// The options stay as text, because a test may use one delegate with several phones.
struct PluginDelegate {
  abi::Delegate abi{};
  std::map<std::string, std::string> options;
};

// This is the `user_data` of a node that replaces a partition.
struct DelegateNode {
  std::shared_ptr<DelegatedSubgraph> subgraph;
  PartitionKernel kernel;
};

// TFLite calls `init` from within a delegate's `prepare`, but gives `init` no way to find what `prepare` has
// compiled, so this variable passes it on. It is thread-local because several threads may be applying the
// same delegate to their interpreters.
thread_local const std::shared_ptr<DelegatedSubgraph>* subgraph_being_applied = nullptr;

// The file name under which this library was loaded is passed on too, because it can select a device through
// that device's `delegate_library`.
DelegateOptions options_of(const PluginDelegate& delegate, ProgramHost& host) {
  Dl_info library{};
  const bool is_found = ::dladdr(reinterpret_cast<void*>(&options_of), &library) != 0;
  return parse_delegate_options(delegate.options, host.world().scenario(),
                                is_found ? std::filesystem::path(library.dli_fname).filename().string() : "");
}

abi::Status call_from_tflite(abi::Context* context, const auto& work) noexcept {
  const auto report = [context](const char* message) {
    context->report_error(context, "nnemu: %s", message);
  };
  return plugin::succeeds(work, report) ? abi::Status::kOk : abi::Status::kError;
}

void* init_node(abi::Context* context, const char* buffer, std::size_t /*length*/) {
  DelegateNode* made = nullptr;
  call_from_tflite(context, [&]() -> Status {
    const auto& given = *reinterpret_cast<const abi::Partition*>(buffer);
    const std::shared_ptr<DelegatedSubgraph>& subgraph = *subgraph_being_applied;
    DelegatedGraph::Partition* partition = subgraph->find_partition(given.nodes);
    if (partition == nullptr)
      return op_failed("TFLite cut the graph differently from nnemu; please report this bug");
    made = new DelegateNode{subgraph, PartitionKernel(*subgraph, *partition, given.outputs)};
    return {};
  });
  return made;
}

void free_node(abi::Context* /*context*/, void* user_data) { delete static_cast<DelegateNode*>(user_data); }

template <Status (PartitionKernel::*kMember)(abi::Context&)>
abi::Status call_kernel(abi::Context* context, abi::Node* node) {
  if (node->user_data == nullptr) return abi::Status::kError;
  return call_from_tflite(
      context, [&] { return (static_cast<DelegateNode*>(node->user_data)->kernel.*kMember)(*context); });
}

// Returns the state that nnemu's earlier delegates left, unless another delegate has changed the plan since.
std::shared_ptr<DelegatedSubgraph> earlier_subgraph(abi::Context& context) {
  const std::vector<std::uint32_t> plan = execution_plan_of(context);
  std::shared_ptr<DelegatedSubgraph> found;
  for (const std::uint32_t number : plan) {
    abi::Registration* registration = nullptr;
    const abi::Node& node = node_at(context, number, &registration);
    if (node.delegate == nullptr) continue;
    // Each stand-in is a copy of this library, so the addresses of its functions would not identify a node.
    const char* const name = registration->custom_name;
    if (name == nullptr || std::string_view(name) != kDelegateNodeName || node.user_data == nullptr)
      return nullptr;
    const std::shared_ptr<DelegatedSubgraph>& owner =
        static_cast<const DelegateNode*>(node.user_data)->subgraph;
    if (found && found != owner) return nullptr;
    found = owner;
  }
  return found && found->has_plan_size(plan.size()) ? found : nullptr;
}

abi::Status prepare_delegate(abi::Context* context, abi::Delegate* delegate) {
  return call_from_tflite(context, [&]() -> Status {
    NNEMU_TRY_VALUE(host, plugin::current_host());
    const DelegateOptions options = options_of(*static_cast<const PluginDelegate*>(delegate->data), *host);
    std::shared_ptr<DelegatedSubgraph> subgraph = earlier_subgraph(*context);
    const bool is_in_plan = subgraph != nullptr;
    const UnclaimedSubgraphs::Turn turn{host, context, delegate, options.device};
    if (!is_in_plan) {
      const LiveGraph live = read_live_graph(*context);
      subgraph = UnclaimedSubgraphs::instance().take(turn, live);
      if (!subgraph) subgraph = std::make_shared<DelegatedSubgraph>(*host, *context, live);
    }
    NNEMU_TRY_VALUE(nodes, subgraph->apply(*context, options));
    if (nodes.empty()) {
      if (!is_in_plan) UnclaimedSubgraphs::instance().keep(turn, std::move(subgraph));
      return {};
    }

    const abi::Registration registration{.init = init_node,
                                         .free = free_node,
                                         .prepare = call_kernel<&PartitionKernel::prepare>,
                                         .invoke = call_kernel<&PartitionKernel::invoke>,
                                         .builtin_code = abi::kDelegateCode,
                                         .custom_name = kDelegateNodeName,
                                         .version = 1};
    subgraph_being_applied = &subgraph;
    const abi::Status replaced =
        context->replace_nodes(context, registration, make_int_array(nodes).get(), delegate);
    subgraph_being_applied = nullptr;
    return replaced == abi::Status::kOk ? Status() : op_failed("TFLite did not accept the partitions");
  });
}

}  // namespace
}  // namespace nnemu::tflite

nnemu::tflite::abi::Delegate* tflite_plugin_create_delegate(const char* const* keys,
                                                            const char* const* values, std::size_t count,
                                                            void (*report_error)(const char*)) {
  using namespace nnemu;
  using namespace nnemu::tflite;
  std::unique_ptr<PluginDelegate> delegate;
  const auto create = [&]() -> Status {
    delegate = std::make_unique<PluginDelegate>();
    // Without this flag, TFLite would fail on a custom operator that only the device has, and would reject a
    // model with dynamic tensors without saying which node is the cause. The plug-in rejects such a model
    // itself.
    delegate->abi = {
        .data = delegate.get(), .prepare = prepare_delegate, .flags = tflite::abi::kAllowDynamicTensors};
    for (std::size_t at = 0; at < count; ++at) delegate->options[keys[at]] = values[at];
    NNEMU_TRY_VALUE(host, plugin::current_host());
    return plugin::open_device(*host, options_of(*delegate, *host).device);
  };
  const auto report = [report_error](const char* message) {
    // Programs often discard this message and fall back to the CPU, which would hide a mistake in the
    // options.
    print_notice(message);
    if (report_error != nullptr) report_error(message);
  };
  return plugin::succeeds(create, report) ? &delegate.release()->abi : nullptr;
}

void tflite_plugin_destroy_delegate(nnemu::tflite::abi::Delegate* delegate) {
  if (delegate == nullptr) return;
  nnemu::tflite::UnclaimedSubgraphs::instance().forget(*delegate);
  delete static_cast<nnemu::tflite::PluginDelegate*>(delegate->data);
}
