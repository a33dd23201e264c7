#include "emulator/simulation/devices/memory/buffer_store.h"

#include <algorithm>

#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

Status unknown_buffer(const char* side, std::size_t index) {
  return bad_data("{} {} is in a buffer that this driver does not have", side, index);
}

}  // namespace

Status BufferContents::resize(std::size_t size, const Origin& origin) {
  if (size == bytes.size()) return {};
  NNEMU_TRY(lease.grow_to(Bytes{size}, origin));
  bytes.resize(size);
  hash = ContentHash::kUnknown;
  return {};
}

Status BufferContents::read(std::span<std::byte> destination) const {
  if (!initialised) return op_failed("the buffer has not been written");
  if (destination.size() != bytes.size()) {
    return bad_data("the buffer holds {} bytes, and the destination {}", bytes.size(), destination.size());
  }
  std::copy_n(bytes.data(), bytes.size(), destination.data());
  return {};
}

Status BufferContents::write(std::span<const std::byte> source, const Dimensions& dimensions) {
  initialised = false;
  const std::optional<Dimensions> shape = merge_dimensions(type.dimensions, dimensions);
  if (!shape || type.with_dimensions(*shape).bytes() != source.size()) {
    return bad_data("{} bytes of shape {} do not fit a buffer of {}", source.size(), to_string(dimensions),
                    to_string(type));
  }
  NNEMU_TRY(resize(source.size(), {}));
  std::copy_n(source.data(), source.size(), bytes.data());
  hash = ContentHash::kUnknown;
  initialised = true;
  return {};
}

BufferToken BufferStore::add(OperandType type, ResourcePool::Lease lease) {
  const BufferToken token{++last_token_};
  buffers_.emplace(token, BufferContents{std::move(type), std::move(lease)});
  return token;
}

BufferContents* BufferStore::find(BufferToken token) {
  const auto found = buffers_.find(token);
  return found != buffers_.end() && found->second.lease.alive() ? &found->second : nullptr;
}

Status BoundRequest::bind(BufferStore& store) {
  inputs_.assign(original_.inputs.begin(), original_.inputs.end());
  outputs_.assign(original_.outputs.begin(), original_.outputs.end());
  written_.assign(outputs_.size(), nullptr);
  bound_.inputs = inputs_;
  bound_.outputs = outputs_;

  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    Argument& input = inputs_[index];
    if (input.buffer == BufferToken::kNone) continue;
    BufferContents* buffer = store.find(input.buffer);
    if (buffer == nullptr) return unknown_buffer("input", index);
    if (!buffer->initialised) return op_failed("input {} is in a buffer that has not been written", index);
    input.data = buffer->bytes.data();
    input.length = buffer->bytes.size();
    if (input.hash == nullptr) continue;
    // A copy or a fault may have changed the buffer since the caller last saw it.
    if (buffer->hash == ContentHash::kUnknown) buffer->hash = hash_of(buffer->bytes);
    input.hash = &buffer->hash;
  }
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    Argument& output = outputs_[index];
    if (output.buffer == BufferToken::kNone) continue;
    written_[index] = store.find(output.buffer);
    if (written_[index] == nullptr) return unknown_buffer("output", index);
    if (output.hash != nullptr) output.hash = &written_[index]->hash;
    NNEMU_TRY(reserve_output(index, *output.dimensions));
  }
  return {};
}

Status BoundRequest::reserve_output(std::size_t output, const Dimensions& dimensions) {
  BufferContents& buffer = *written_[output];
  const std::optional<Dimensions> shape = merge_dimensions(buffer.type.dimensions, dimensions);
  if (!shape) {
    return bad_data("output {} has shape {}, but its buffer is {}", output, to_string(dimensions),
                    to_string(buffer.type));
  }
  // The buffer has at least one byte, because a null pointer would mean that the output is omitted.
  const std::size_t needed = std::max<std::size_t>(buffer.type.with_dimensions(*shape).bytes(), 1);
  NNEMU_TRY(buffer.resize(std::max(needed, buffer.bytes.size()), original_.origin));
  outputs_[output].data = buffer.bytes.data();
  outputs_[output].length = buffer.bytes.size();
  return {};
}

Result<bool> BoundRequest::grow(std::span<const OutputShape> shapes) {
  bool grown = false;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    if (shapes[index].sufficient) continue;
    if (written_[index] == nullptr) return false;
    const std::size_t before = outputs_[index].length;
    NNEMU_TRY(reserve_output(index, shapes[index].dimensions));
    grown = grown || outputs_[index].length > before;
  }
  return grown;
}

void BoundRequest::commit(bool succeeded, std::span<const OutputShape> shapes) {
  for (std::size_t index = 0; index < written_.size(); ++index) {
    BufferContents* buffer = written_[index];
    if (buffer == nullptr) continue;
    buffer->initialised = succeeded;
    if (succeeded) {
      const Dimensions& shape = shapes.empty() ? *outputs_[index].dimensions : shapes[index].dimensions;
      const Dimensions exact = merge_dimensions(buffer->type.dimensions, shape).value_or(shape);
      buffer->bytes.resize(buffer->type.with_dimensions(exact).bytes());
    }
    // The step has kept the buffer's hash up to date only if the caller tracks hashes.
    if (ContentHash* hash = original_.outputs[index].hash) {
      *hash = buffer->hash;
    } else {
      buffer->hash = ContentHash::kUnknown;
    }
  }
}

}  // namespace nnemu
