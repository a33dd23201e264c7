#include "emulator/models/tflite/tensors.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "emulator/models/graph/shapes.h"
#include "emulator/models/lowering/constants.h"

namespace nnemu::tflite {
namespace {

source::ElementType element_type_of(const fb::Tensor& tensor) {
  using enum source::ElementType;
  // The entries are in the order of fb::Element.
  constexpr source::ElementType kTypes[] = {
      kFloat32, kFloat16, kInt32,  kUint8,    kInt64, kString, kBool,   kInt16, kComplex64, kInt8,
      kFloat64, kOther,   kUint64, kResource, kOther, kUint32, kUint16, kInt4,  kBfloat16};
  const auto at = static_cast<std::uint8_t>(tensor.element());
  return at < std::size(kTypes) ? kTypes[at] : kOther;
}

template <class To, class From>
std::vector<To> counted_copy(std::span<const From> values, source::Budget& budget) {
  budget.allocate(values.size() * sizeof(To));
  return {values.begin(), values.end()};
}

// Returns the numbers of a constant that holds the scales or zero points of another tensor.
std::vector<double> block_parameters(const File& file, const fb::Subgraph& subgraph, std::int32_t index,
                                     source::Budget& budget) {
  const fb::Tensor& stored = entry_of(subgraph.tensors(), index, "tensor");
  const source::Tensor tensor{.type = element_type_of(stored),
                              .origin = source::Origin::kStored,
                              .data = file.data_of(stored),
                              .shape = source::to_shape(span_of(stored.shape()))};
  source::check_size({source::kF32, tensor.shape});
  const source::Value value = source::unpack_constant(tensor, source::Target::kInternal, budget);
  if (!value.constant)
    source::invalid("tensor {} should hold its scales or zero points, but has no data", index);
  budget.allocate(value.elements() * sizeof(double));
  return value.numbers();
}

source::Quantization read_quantization(const File& file, const fb::Subgraph& subgraph,
                                       const fb::Quantization& stored, source::Budget& budget) {
  if (const fb::BlockwiseQuantization* blocks = stored.scheme_as_BlockwiseQuantization()) {
    if (blocks->block_size() <= 0) source::invalid("its blocks have size {}", blocks->block_size());
    const std::vector<double> scales = block_parameters(file, subgraph, blocks->scales(), budget);
    source::Quantization quantization{.scales = {scales.begin(), scales.end()},
                                      .axis = -1,
                                      .block_size = source::to_size(blocks->block_size())};
    if (blocks->zero_points() < 0) return quantization;
    for (const double zero_point : block_parameters(file, subgraph, blocks->zero_points(), budget)) {
      const bool is_small = std::abs(zero_point) <= 1 << 16;
      if (!is_small) source::invalid("a zero point is {}", zero_point);
      quantization.zero_points.push_back(static_cast<std::int64_t>(zero_point));
    }
    return quantization;
  }
  budget.allocate(size_of(stored.zero_point()) * sizeof(std::int64_t));
  return {.scales = counted_copy<float>(span_of(stored.scale()), budget),
          .zero_points = copy_of(stored.zero_point()),
          .axis = stored.dimension(),
          .is_custom = stored.scheme_type() != fb::QuantizationScheme::NONE};
}

// Returns a list of indices, in whichever width the file chose.
std::vector<std::int32_t> read_index_list(fb::IndexList kind, const void* table, source::Budget& budget) {
  const auto read = [&]<class List>(const List* list) {
    return counted_copy<std::int32_t>(span_of(list->values()), budget);
  };
  switch (table == nullptr ? fb::IndexList::NONE : kind) {
    case fb::IndexList::Int32List:
      return read(static_cast<const fb::Int32List*>(table));
    case fb::IndexList::Uint16List:
      return read(static_cast<const fb::Uint16List*>(table));
    case fb::IndexList::Uint8List:
      return read(static_cast<const fb::Uint8List*>(table));
    default:
      return {};
  }
}

source::Sparsity read_sparsity(const fb::Sparsity& stored, source::Budget& budget) {
  source::Sparsity sparsity{counted_copy<std::int32_t>(span_of(stored.traversal_order()), budget),
                            counted_copy<std::int32_t>(span_of(stored.block_map()), budget)};
  budget.use_operands(size_of(stored.levels()));
  for (std::size_t at = 0; at < size_of(stored.levels()); ++at) {
    const fb::SparseLevel& level = *stored.levels()->Get(at);
    sparsity.levels.push_back({level.compressed(), level.dense_size(),
                               read_index_list(level.segments_type(), level.segments(), budget),
                               read_index_list(level.indices_type(), level.indices(), budget)});
  }
  return sparsity;
}

// The shape of a computed tensor is only a hint, so one that makes no sense is ignored.
bool declares_shape(const fb::Tensor& stored) {
  const std::span<const std::int32_t> sizes = span_of(stored.shape());
  return (!sizes.empty() || stored.has_rank()) && sizes.size() <= source::kMaxRank &&
         std::ranges::none_of(sizes, [](std::int32_t size) { return size < 0; });
}

}  // namespace

source::Tensor read_tensor(const File& file, const fb::Subgraph& subgraph, const fb::Tensor& stored,
                           TensorRole role, source::Budget& budget) {
  source::Tensor tensor{.name = text_of(stored.name()), .type = element_type_of(stored)};
  budget.allocate(tensor.name.size());
  if (stored.quantization() != nullptr)
    tensor.quantization = read_quantization(file, subgraph, *stored.quantization(), budget);
  const bool is_only_read = role != TensorRole::kInput && role != TensorRole::kWritten;
  if (is_only_read && stored.is_variable()) {
    tensor.origin = source::Origin::kVariable;
  } else if (is_only_read) {
    tensor.data = file.data_of(stored);
    if (stored.sparsity() != nullptr) {
      tensor.sparsity = std::make_shared<const source::Sparsity>(read_sparsity(*stored.sparsity(), budget));
      if (!tensor.data) tensor.data = Constant::copy_of({});
    }
    if (tensor.data || stored.external_buffer() != 0) tensor.origin = source::Origin::kStored;
    // Compilers for accelerators give their operator scratch memory as an input that nothing writes.
    if (role == TensorRole::kReadByCustomOperator && !tensor.is_stored())
      tensor.origin = source::Origin::kVariable;
  }
  if (role == TensorRole::kInput || tensor.origin != source::Origin::kRunTime || declares_shape(stored)) {
    tensor.declared_shape = source::to_shape(span_of(stored.shape()));
  }
  return tensor;
}

}  // namespace nnemu::tflite
