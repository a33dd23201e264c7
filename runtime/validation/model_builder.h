#pragma once

#include <span>
#include <string>

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"
#include "runtime/validation/operation_rules.h"

namespace nnemu {

// Implements ANeuralNetworksModel. It builds a model call by call, with the C API's state checks and result
// codes.
class ModelBuilder {
 public:
  // Without a registry, extension types and operations are rejected.
  explicit ModelBuilder(const ExtensionRegistry* extensions = nullptr) : extensions_(extensions) {}

  // Until this is called, the internal types and operations are refused like any other unknown code.
  void allow_internal_codes() { allows_internal_codes_ = true; }

  Result<OperandIndex> add_operand(OperandType type, std::string name = {});
  Status set_channel_scales(OperandIndex index, ChannelScales channels);
  Status set_extension_data(OperandIndex index, std::span<const std::byte> data);

  // A null pointer marks the operand as omitted. A value longer than 128 bytes is not read until finish().
  Status set_value(OperandIndex index, const void* data, std::size_t length);
  Status set_value(OperandIndex index, std::shared_ptr<const Constant> value);
  // `value` is null if the memory cannot be mapped.
  Status set_value_from_memory(OperandIndex index, std::shared_ptr<const Constant> value, std::size_t length,
                               bool hardware_buffer = false);
  Status set_value_from_model(OperandIndex index, SharedModel model);

  // Operations are numbered as they are added, unless each is given a number of its own.
  Status add_operation(OperationCode code, std::vector<OperandIndex> inputs,
                       std::vector<OperandIndex> outputs, std::string name = {},
                       std::optional<std::uint32_t> number = {},
                       std::shared_ptr<const Callback> callback = {});
  Status identify_inputs_and_outputs(std::span<const OperandIndex> inputs,
                                     std::span<const OperandIndex> outputs);
  Status relax_float32(bool relaxed);

  // Sorts and validates the model, and removes default trailing arguments and unused operands. After a
  // failure the builder cannot be used again.
  Result<SharedModel> finish();

  // Returns BAD_STATE once finish() has been called, whether or not it succeeded.
  Status check_changeable() const;
  // Returns null until finish() has succeeded.
  const SharedModel& model() const { return finished_; }

 private:
  Result<Operand*> changeable_operand(OperandIndex index);
  Status identify(std::span<const OperandIndex> indices, Lifetime lifetime, std::vector<OperandIndex>& list);
  void copy_borrowed_values();
  Status complete_draft();

  const ExtensionRegistry* extensions_;
  Model draft_;
  // Long values that still refer to the application's buffers.
  std::vector<std::pair<OperandIndex, std::shared_ptr<const Constant>>> borrowed_;
  OperationRules operation_rules_{extensions_};
  bool allows_internal_codes_ = false;
  bool invalid_ = false;
  SharedModel finished_;
};

}  // namespace nnemu
