#include <cstring>

#include "runtime/device/connection.h"
#include "runtime/memory/byte_buffer.h"
#include "runtime/memory/memory.h"

namespace nnemu {
namespace {

// The shape that the destination will hold.
Result<Dimensions> check_copy(const Memory& source, const Memory& destination) {
  const auto& from = source.description();
  const auto& to = destination.description();
  if (from && !from->contents) return bad_data("the source memory is uninitialised");
  Dimensions dimensions;
  std::size_t room = destination.size();
  if (to) {
    if (from && !from->type.same_elements(to->type))
      return bad_data("the two memories differ in type or quantisation");
    const auto merged = merge_dimensions(from ? *from->contents : Dimensions(), to->type.dimensions);
    if (!merged) {
      return bad_data("the source's shape {} contradicts the destination's, {}", to_string(*from->contents),
                      to_string(to->type.dimensions));
    }
    dimensions = *merged;
    room = to->type.with_dimensions(dimensions).bytes();
  }
  if (source.size() != room)
    return bad_data("the source holds {} bytes and the destination {}", source.size(), room);
  return dimensions;
}

Task<Status> copy_bytes(const Memory& source, const Memory& destination, const Dimensions& dimensions) {
  const std::size_t size = source.size();
  const std::byte* from = source.data(Direction::kInput);
  std::byte* to = destination.data(Direction::kOutput);
  if ((from == nullptr && source.buffer() == nullptr) || (to == nullptr && destination.buffer() == nullptr)) {
    const bool through_driver = source.buffer() != nullptr || destination.buffer() != nullptr;
    co_return failure(through_driver ? ResultCode::kOpFailed : ResultCode::kUnmappable,
                      "one of the two memories cannot be mapped");
  }
  if (from != nullptr && to != nullptr) {
    std::memmove(to, from, size);
    co_return Status();
  }
  ByteBuffer staging;
  if (from == nullptr) {
    if (to == nullptr) staging = ByteBuffer(size);
    const std::span<std::byte> landing(to != nullptr ? to : staging.data(), size);
    Status copied = co_await source.device()->copy_to(*source.buffer(), landing);
    if (!copied.ok() || to != nullptr) co_return copied;
    from = staging.data();
  }
  const std::span<const std::byte> bytes(from, size);
  co_return co_await destination.device()->copy_from(*destination.buffer(), bytes, dimensions);
}

}  // namespace

Task<Status> copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination) {
  if (source == destination) {
    if (const auto& description = source->description(); description && !description->contents) {
      source->set_contents(description->type.dimensions);
    }
    co_return Status();
  }
  const Result<Dimensions> dimensions = check_copy(*source, *destination);
  Status status = dimensions.status();
  if (status.ok()) status = co_await copy_bytes(*source, *destination, *dimensions);
  destination->set_contents(status.ok() ? std::optional(*dimensions) : std::nullopt);
  co_return status;
}

}  // namespace nnemu
