#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

// These operations only copy elements, so one case can be instantiated for every type.
using MovedTensor = cpu::Tensor (*)(Dimensions, const Numbers&);

cpu::Tensor moved_bytes(Dimensions shape, const Numbers& numbers) {
  return qu8(std::move(shape), 0.5F, 0, numbers);
}

Samples moves_of_any_type(MovedTensor t) {
  using enum OperationCode;
  const cpu::Tensor x = t({2, 3}, {1, 2, 3, 4, 5, 6});
  const cpu::Tensor y = t({2, 3}, {7, 8, 9, 10, 11, 12});
  const Argument border = constant(i32({2, 2}, {0, 1, 2, 1}));
  return {
      {"reshape", kReshape, {x, ints({3, -1})}, {t({3, 2}, {1, 2, 3, 4, 5, 6})}},
      {"expand_dims", kExpandDims, {x, -1}, {t({2, 3, 1}, {1, 2, 3, 4, 5, 6})}},
      {"pack", kPack, {1, x, y}, {t({2, 2, 3}, {1, 2, 3, 7, 8, 9, 4, 5, 6, 10, 11, 12})}},
      {"split", kSplit, {x, -1, 3}, {t({2, 1}, {1, 4}), t({2, 1}, {2, 5}), t({2, 1}, {3, 6})}},
      {"slice", kSlice, {x, ints({0, 1}), ints({-1, 2})}, {t({2, 2}, {2, 3, 5, 6})}},
      {"gather", kGather, {x, 1, i32({2, 1}, {2, 0})}, {t({2, 2, 1}, {3, 1, 6, 4})}},
      {"tile", kTile, {t({2, 1}, {1, 2}), ints({2, 3})}, {t({4, 3}, {1, 1, 1, 2, 2, 2, 1, 1, 1, 2, 2, 2})}},
      {"reverse", kReverse, {x, ints({1})}, {t({2, 3}, {3, 2, 1, 6, 5, 4})}},
      {"reflect",
       kMirrorPad,
       {x, border, 0},
       {t({3, 6}, {3, 2, 1, 2, 3, 2, 6, 5, 4, 5, 6, 5, 3, 2, 1, 2, 3, 2})}},
      {"symmetric",
       kMirrorPad,
       {x, border, 1},
       {t({3, 6}, {2, 1, 1, 2, 3, 3, 5, 4, 4, 5, 6, 6, 5, 4, 4, 5, 6, 6})}},
      {"embedding_lookup",
       kEmbeddingLookup,
       {i32({3}, {1, 1, 0}), x},
       {t({3, 3}, {4, 5, 6, 4, 5, 6, 1, 2, 3})}},
  };
}

Samples moves_without_integers(MovedTensor t) {
  using enum OperationCode;
  const cpu::Tensor x = t({2, 3}, {1, 2, 3, 4, 5, 6});
  const Numbers eight = {1, 2, 3, 4, 5, 6, 7, 8};
  const cpu::Tensor space = t({1, 2, 4, 1}, eight);
  const cpu::Tensor depth = t({1, 1, 2, 4}, {1, 2, 5, 6, 3, 4, 7, 8});
  const cpu::Tensor batch = t({4, 1, 2, 1}, {1, 3, 2, 4, 5, 7, 6, 8});
  const cpu::Tensor planes = t({1, 2, 2, 2}, eight);
  const cpu::Tensor planes_in_depth = t({1, 8, 1, 1}, {1, 5, 2, 6, 3, 7, 4, 8});
  return {
      {"squeeze", kSqueeze, {t({1, 2, 1}, {1, 2}), ints({-1, 2})}, {t({1, 2}, {1, 2})}},
      {"squeeze_to_one", kSqueeze, {t({1, 1}, {5}), ints({0, 1})}, {t({1}, {5})}},
      {"transpose", kTranspose, {planes, ints({0, 3, 1, 2})}, {t({1, 2, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8})}},
      {"transpose_matrix", kTranspose, {x, kOmitted}, {t({3, 2}, {1, 4, 2, 5, 3, 6})}},
      {"concatenation", kConcatenation, {x, t({2, 1}, {7, 8}), 1}, {t({2, 4}, {1, 2, 3, 7, 4, 5, 6, 8})}},
      {"strided_slice_backwards",
       kStridedSlice,
       {x, ints({0, -1}), ints({9, 0}), ints({1, -2}), 0, 2, 0},
       {t({2, 2}, {3, 1, 6, 4})}},
      {"strided_slice_shrinks",
       kStridedSlice,
       {x, ints({1, 2}), ints({2, 2}), ints({1, 1}), 2, 0, 1},
       {t({2}, {4, 5})}},
      {"pad",
       kPad,
       {t({1, 2}, {1, 2}), constant(i32({2, 2}, {1, 0, 0, 1}))},
       {t({2, 3}, {0, 0, 0, 1, 2, 0})}},
      {"channel_shuffle",
       kChannelShuffle,
       {t({1, 6}, {1, 2, 3, 4, 5, 6}), 2, -1},
       {t({1, 6}, {1, 4, 2, 5, 3, 6})}},
      {"space_to_depth", kSpaceToDepth, {space, 2}, {depth}},
      {"depth_to_space", kDepthToSpace, {depth, 2}, {space}},
      {"space_to_depth_nchw", kSpaceToDepth, {planes, 2, true}, {planes_in_depth}},
      {"depth_to_space_nchw", kDepthToSpace, {planes_in_depth, 2, true}, {planes}},
      {"space_to_batch",
       kSpaceToBatchNd,
       {space, ints({2, 2}), constant(i32({2, 2}, {0, 0, 0, 0}))},
       {batch}},
      {"space_to_batch_padded_nchw",
       kSpaceToBatchNd,
       {t({1, 2, 1, 2}, {1, 2, 3, 4}), ints({2, 1}), constant(i32({2, 2}, {1, 0, 0, 0})), true},
       {t({2, 2, 1, 2}, {0, 0, 0, 0, 1, 2, 3, 4})}},
      {"batch_to_space", kBatchToSpaceNd, {batch, ints({2, 2})}, {space}},
      {"batch_to_space_nchw",
       kBatchToSpaceNd,
       {t({2, 2, 1, 1}, {1, 2, 3, 4}), ints({1, 2}), true},
       {t({1, 2, 1, 2}, {1, 3, 2, 4})}},
  };
}

Samples with_suffix(Samples samples, std::string_view suffix) {
  for (Sample& sample : samples) sample.name += suffix;
  return samples;
}

// These samples depend on specific stored values, so they cannot be converted to other types.
void add_moves_of_one_type(Samples& all) {
  using enum OperationCode;
  const Argument ends = constant(i32({1, 2}, {1, 1}));
  const cpu::Tensor wanted = i32({3}, {40, 7, -5});
  const cpu::Tensor keys = i32({3}, {-5, 2, 40});
  const cpu::Tensor hits = qu8({3}, 1, 0, {1, 0, 1});
  all.insert(
      all.end(),
      {
          {"pad_with_byte", kPadV2, {qu8({1}, 1, 3, {5}), ends, 200}, {qu8({3}, 1, 3, {200, 5, 200})}},
          {"pad_with_signed_byte", kPadV2, {qs8({1}, 1, 3, {5}), ends, -7}, {qs8({3}, 1, 3, {-7, 5, -7})}},
          {"fill_integers", kFill, {i32({2}, {1, 2}), -3}, {i32({1, 2}, {-3, -3})}},
          {"hashtable",
           kHashtableLookup,
           {wanted, keys, f32({3, 2}, {1, 2, 3, 4, 5, 6})},
           {f32({3, 2}, {5, 6, 0, 0, 1, 2}), hits}},
          {"hashtable_integers",
           kHashtableLookup,
           {wanted, keys, i32({3}, {1, 2, 3})},
           {i32({3}, {3, 0, 1}), hits}},
          {"hashtable_misses_with_zero_bytes",
           kHashtableLookup,
           {wanted, keys, qu8({3}, 2, 9, {1, 2, 3})},
           {qu8({3}, 2, 9, {3, 0, 1}), hits}},
      });

  const Dimensions shape = {1, 2, 1};
  for (const cpu::Tensor& tensor :
       {f32(shape, {1, 0}), f16(shape, {1, 0}), i32(shape, {1, 0}), b8(shape, {1, 0}),
        qu8(shape, 1, 0, {1, 0}), qs8(shape, 1, 0, {1, 0}), per_channel(shape, {0, {1}}, {1, 0}),
        tensor_of({OperandCode::kTensorQuant8Symm, shape, 1}, {1, 0}),
        tensor_of({OperandCode::kTensorQuant16Symm, shape, 1}, {1, 0}),
        tensor_of({OperandCode::kTensorQuant16Asymm, shape, 1}, {1, 0})}) {
    all.push_back({"rank_of_" + std::string(element_name(tensor.type.code)),
                   kRank,
                   {tensor},
                   {tensor_of({OperandCode::kInt32}, {3})}});
  }
}

}  // namespace

void add_movement_samples(Samples& all) {
  using enum OperationCode;
  add_with_twins(all, moves_of_any_type(f32));
  add_with_twins(all, with_suffix(moves_of_any_type(i32), "_integers"));
  add_with_twins(all, with_suffix(moves_of_any_type(moved_bytes), "_quantized"));
  add_with_twins(all, moves_without_integers(f32));
  add_with_twins(all, with_suffix(moves_without_integers(moved_bytes), "_quantized"));

  const Argument ends = constant(i32({1, 2}, {1, 1}));
  add_with_twins(all,
                 {
                     {"fill", kFill, {i32({2}, {2, 5}), 1.5}, {f32({2, 5}, Numbers(10, 1.5))}},
                     {"pad_with_value", kPadV2, {f32({1}, {5}), ends, -2.5}, {f32({3}, {-2.5, 5, -2.5})}},
                     {"pad_with_zero_point", kPad, {qu8({1}, 1, 9, {5}), ends}, {qu8({3}, 1, 9, {9, 5, 9})}},
                     {"concatenation_requantizes",
                      kConcatenation,
                      {qu8({3}, 2, 100, {0, 101, 255}), qu8({1}, 1, 10, {77}), 0},
                      {qu8({4}, 1, 10, {0, 12, 255, 77})}},
                 });
  add_moves_of_one_type(all);
}

}  // namespace nnemu::test
