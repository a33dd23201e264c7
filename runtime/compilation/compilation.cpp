#include "runtime/compilation/compilation.h"

#include <algorithm>

namespace nnemu {
namespace {

bool has_vendor_operation(const Model& model) {
  return std::ranges::any_of(model.operations, [](const Operation& operation) {
    return operation.code == OperationCode::kOemOperation || is_extension(operation.code);
  });
}

Status check_constants_can_be_mapped(const Model& model) {
  for (const OperandIndex index : model.operands.indices()) {
    const Operand& operand = model.operands[index];
    if (operand.lifetime == Lifetime::kConstant && !operand.value) {
      return failure(ResultCode::kUnmappable, "the memory that holds {} cannot be mapped",
                     describe(model, index));
    }
  }
  return {};
}

std::string describe_step(const Block& block, const Step& step) {
  return fmt::format("the step on {} that starts with {}", step.device->name(),
                     describe(*block.source, step.operations.front()));
}

Status check_step_can_stand_alone(const Block& block, const Step& step) {
  if (step.inputs.empty()) return op_failed("{} reads only constants", describe_step(block, step));
  if (step.outputs.empty()) return op_failed("nothing uses the results of {}", describe_step(block, step));
  return {};
}

Status check_step_can_report_shapes(const Block& block, const Step& step) {
  if (step.device->level() >= FeatureLevel::k3) return {};
  for (const BoundaryIndex output : step.outputs) {
    if (is_dynamic_temporary(block.operand(output))) {
      return op_failed("{} makes a tensor of unknown size, which needs feature level 3",
                       describe_step(block, step));
    }
  }
  return {};
}

bool runs_wholly_on_the_cpu(const Plan& plan) {
  bool on_the_cpu = true;
  for_each_stage(plan.main, [&](const Block&, const Stage& stage) {
    if (const Step* step = std::get_if<Step>(&stage)) on_the_cpu &= step->device->is_cpu();
  });
  return on_the_cpu;
}

}  // namespace

Status add_attribute(std::vector<ExtensionAttribute>& attributes, ExtensionAttribute attribute) {
  for (const ExtensionAttribute& known : attributes) {
    if (known.extension == attribute.extension && known.code == attribute.code) {
      return bad_data("attribute {} of {} has already been added", attribute.code, attribute.extension);
    }
  }
  attributes.push_back(std::move(attribute));
  return {};
}

Compilation::Compilation(Runtime& runtime, SharedModel model, ClientIndex client,
                         std::vector<Connection*> devices)
    : runtime_(runtime), model_(std::move(model)), client_(client), devices_(std::move(devices)) {}

Status Compilation::check_unfinished() const {
  return finished_ ? bad_state("the compilation is already finished") : Status();
}

Status Compilation::check_usable() const {
  return plan_ ? Status() : bad_state("the compilation is unfinished or has failed");
}

Status Compilation::require_one_device(std::string_view what) const {
  return devices_.size() == 1 ? Status()
                              : bad_data("{} needs a compilation for exactly one named device", what);
}

bool Compilation::allows_fallback() const {
  return !is_explicit() && runtime_.options().partitioning == Partitioning::kWithFallback;
}

Status Compilation::set_preference(Preference preference) {
  NNEMU_TRY(check_unfinished());
  // As on Android, a negative value is accepted here and makes the compilation fail later.
  if (preference > Preference::kSustainedSpeed)
    return bad_data("{} is not a preference", static_cast<int>(preference));
  preference_ = preference;
  return {};
}

Status Compilation::set_priority(Priority priority) {
  NNEMU_TRY(check_unfinished());
  if (name_of(priority) == "unknown") return bad_data("{} is not a priority", static_cast<int>(priority));
  priority_ = priority;
  return {};
}

Status Compilation::set_caching(CacheSettings cache) {
  NNEMU_TRY(check_unfinished());
  cache_ = std::move(cache);
  return {};
}

Status Compilation::set_timeout(Duration timeout) {
  NNEMU_TRY(check_unfinished());
  NNEMU_TRY(require_one_device("a timeout"));
  timeout_ = timeout;
  return {};
}

Status Compilation::add_extension_attribute(ExtensionAttribute attribute) {
  NNEMU_TRY(check_unfinished());
  NNEMU_TRY(require_one_device("an extension attribute"));
  return add_attribute(attributes_, std::move(attribute));
}

Task<Status> Compilation::finish() {
  if (finished_) co_return check_unfinished();
  finished_ = true;
  const std::shared_ptr<Compilation> self = shared_from_this();
  CompilationRecord report{.client = client_, .model = model_, .began = runtime_.scheduler().now()};
  const Deadline deadline = deadline_after(runtime_.scheduler(), timeout_);

  Result<std::shared_ptr<Plan>> plan = co_await partition_and_prepare(deadline, report);
  const ResultCode code = plan.status().code();
  const bool callers_fault = code == ResultCode::kBadData || code == ResultCode::kUnexpectedNull;
  if (!plan.ok() && !callers_fault && allows_fallback() && !has_vendor_operation(*model_)) {
    report.partition.fallback_cause = plan.status();
    report.replaced_failed_plan = true;
    plan = co_await prepare(whole_model_on(runtime_.cpu(), model_), deadline);
  } else if (!plan.ok()) {
    // The compilation has failed, so a fallback that the partitioner recorded is not reported.
    report.partition.fallback_cause = {};
  } else if (!earlier_failure_.ok() && runs_wholly_on_the_cpu(**plan)) {
    report.partition.fallback_cause = earlier_failure_;
    report.replaced_failed_plan = true;
  }

  if (plan.ok()) plan_ = report.plan = *plan;
  fell_back_ = !report.partition.fallback_cause.ok();
  report.status = plan.status();
  report.ended = runtime_.scheduler().now();
  if (!first_plan_position_) runtime_.observer().compilation_ended(report);
  co_return report.status;
}

Task<Result<std::shared_ptr<Plan>>> Compilation::partition_and_prepare(Deadline deadline,
                                                                       CompilationRecord& report) {
  const RuntimeOptions& options = runtime_.options();
  if (skips_partitioning_ || (!is_explicit() && options.partitioning == Partitioning::kOff)) {
    report.partitioning_off = true;
    Connection& device = is_explicit() ? *devices_.front() : runtime_.cpu();
    co_return co_await prepare(whole_model_on(device, model_), deadline);
  }
  const PartitionRequest request{
      is_explicit() ? std::span<Connection* const>(devices_) : runtime_.devices(),
      preference_,
      options.cost_model,
      options.expected_answer,
      is_explicit() ? std::span<const DriverFailure>() : runtime_.unconnected_drivers(),
      client_,
      report.partition};
  auto plan = co_await partition(model_, request);
  if (!plan.ok()) co_return plan;
  co_return co_await prepare(*plan, deadline);
}

Task<Result<std::shared_ptr<Plan>>> Compilation::prepare(std::shared_ptr<Plan> plan, Deadline deadline) {
  PrepareRequest request{.preference = preference_,
                         .priority = priority_,
                         .deadline = deadline,
                         .attributes = attributes_,
                         .origin = {client_}};
  const Status prepared = co_await prepare(*plan, plan->main, request);
  if (!prepared.ok()) co_return prepared;
  co_return plan;
}

Task<Status> Compilation::prepare(const Plan& plan, Block& block, PrepareRequest& request) {
  for (Stage& stage : block.stages) {
    // Stages are visited in plan order, and the request carries the count from one block to the next.
    request.plan_position =
        request.plan_position ? *request.plan_position + 1 : first_plan_position_.value_or(0);
    if (auto* interpreted = std::get_if<Interpreted>(&stage)) {
      for (Block& inner : interpreted->blocks) {
        Status prepared = co_await prepare(plan, inner, request);
        if (!prepared.ok()) co_return prepared;
      }
      continue;
    }
    Step& step = std::get<Step>(stage);
    Status usable = plan.single_device ? Status() : check_step_can_stand_alone(block, step);
    if (usable.ok() && step.device->is_cpu()) usable = check_constants_can_be_mapped(*step.model);
    if (!usable.ok()) co_return usable;

    request.model = step.model;
    auto preparing = cache_
                         ? prepare_with_cache(*cache_, plan.single_device ? nullptr : &block, step, request)
                         : step.device->prepare(request);
    auto prepared = co_await preparing;
    if (!prepared.ok()) co_return prepared.status();
    step.prepared = std::move(*prepared);

    usable = check_step_can_report_shapes(block, step);
    if (!usable.ok()) co_return usable;
  }
  co_return Status();
}

Result<Compilation::MemoryPreference> Compilation::memory_preference(Direction direction,
                                                                     std::size_t index) const {
  NNEMU_TRY(check_usable());
  NNEMU_TRY(check_argument_index(*model_, direction, index));
  MemoryPreference preference{alignof(std::max_align_t), 1};
  for (const StepRole& role : step_roles().of(direction, index)) {
    preference.alignment = kPreferredAlignment;
    preference.padding = std::max(preference.padding, role.step->device->preferred_padding());
  }
  return preference;
}

const StepRoles& Compilation::step_roles() const {
  if (!step_roles_) step_roles_.emplace(*plan_);
  return *step_roles_;
}

Status check_argument_index(const Model& model, Direction direction, std::size_t index) {
  const std::size_t count = arguments_of(model, direction).size();
  if (index < count) return {};
  return bad_data("there is no {} {}: the model has {}", name_of(direction), index, count);
}

}  // namespace nnemu
