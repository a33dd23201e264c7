#include "runtime/memory/descriptor.h"

#include <algorithm>

#include "runtime/compilation/compilation.h"

namespace nnemu {
namespace {

Result<Dimensions> merge_with_descriptor(const Dimensions& known, const Dimensions& added) {
  if (auto merged = merge_dimensions(known, added)) return std::move(*merged);
  return bad_data("the shape {} contradicts the descriptor's, {}", to_string(added), to_string(known));
}

}  // namespace

Status MemoryDescriptor::check_unfinished() const {
  return finished_ ? bad_state("the descriptor is already finished") : Status();
}

Status MemoryDescriptor::add_role(MemoryRole role, float frequency) {
  NNEMU_TRY(check_unfinished());
  if (std::ranges::find(roles_, role) != roles_.end())
    return bad_data("the descriptor already has this role");
  if (!role.compilation->check_usable().ok())
    return bad_data("the role's compilation is unfinished or has failed");
  const Model& model = *role.compilation->model();
  NNEMU_TRY(check_argument_index(model, role.direction, role.index));

  const OperandType& type = model.operands[arguments_of(model, role.direction)[role.index]].type;
  if (!roles_.empty() && !type.same_elements(type_))
    return bad_data("the role differs from the earlier ones in type or quantisation");
  NNEMU_TRY_VALUE(dimensions, merge_with_descriptor(type_.dimensions, type.dimensions));
  if (!type.is_tensor() && !dimensions.empty()) return bad_data("a scalar has no dimensions");
  if (frequency <= 0 || frequency > 1)
    return bad_data("the frequency is {}; it must be above 0 and at most 1", frequency);

  type_ = type.with_dimensions(std::move(dimensions));
  roles_.push_back(std::move(role));
  frequencies_.push_back(frequency);
  return {};
}

Status MemoryDescriptor::set_dimensions(const Dimensions& dimensions) {
  NNEMU_TRY(check_unfinished());
  if (!type_.is_tensor() && !dimensions.empty()) return bad_data("a scalar has no dimensions");
  NNEMU_TRY_VALUE(merged, merge_with_descriptor(type_.dimensions, dimensions));
  type_.dimensions = std::move(merged);
  return {};
}

Status MemoryDescriptor::finish() {
  NNEMU_TRY(check_unfinished());
  if (roles_.empty()) return bad_data("the descriptor has no role");
  finished_ = true;
  return {};
}

Task<Result<std::shared_ptr<Memory>>> MemoryDescriptor::allocate() const {
  if (!finished_) co_return bad_state("the descriptor is not finished");
  if (type_.bytes() > kMaxOperandBytes)
    co_return op_failed("{} is more than NNAPI can hold", to_string(type_));
  Memory::Description description{type_, roles_};
  AllocateRequest request{.type = type_, .origin = {roles_.front().compilation->client()}};
  std::vector<Connection*> users;
  for (std::size_t at = 0; at < roles_.size(); ++at) {
    const MemoryRole& role = roles_[at];
    for (const StepRole& use : role.compilation->step_roles().of(role.direction, role.index)) {
      request.roles.push_back({use.step->prepared, use.direction, use.index, frequencies_[at]});
      if (std::ranges::find(users, use.step->device) == users.end()) users.push_back(use.step->device);
    }
  }

  const bool cpu_alone = users.size() == 1 && users.front()->is_cpu();
  Status error = op_failed("{}", cpu_alone ? "the CPU cannot allocate memory of unknown size"
                                           : "the memory is not used by exactly one device");
  if (users.size() == 1 && !cpu_alone) {
    auto buffer = co_await users.front()->allocate(request);
    if (buffer.ok()) co_return Memory::on_device(*users.front(), *buffer, std::move(description));
    error = buffer.status();
  }
  const auto is_explicit = [](const MemoryRole& role) { return role.compilation->is_explicit(); };
  const bool may_share = cpu_alone || std::ranges::none_of(description.roles, is_explicit);
  if (!may_share || !description.type.has_known_size()) co_return error;
  const std::size_t size = description.type.bytes();
  co_return Memory::on_host(size, std::move(description));
}

}  // namespace nnemu
