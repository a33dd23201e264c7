#include "emulator/models/npy.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::string raw(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

std::string npy_file(const std::string& type, const std::string& shape, const std::string& data,
                     const std::string& fortran = "False", char version = 1) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

cpu::Tensor read_array(const std::string& contents, const OperandType& type,
                       const LoadedModel::Port& port = {"x"}) {
  const ScratchFolder folder;
  return read_npy(folder.write("my array.npy", contents), type, port);
}

std::string array_refusal(const std::string& contents, const OperandType& type) {
  try {
    read_array(contents, type);
  } catch (const InputError& error) {
    return error.what();
  }
  return "the array was accepted";
}

OperandType floats(Dimensions shape) { return {OperandCode::kTensorFloat32, std::move(shape)}; }
OperandType integers(Dimensions shape) { return {OperandCode::kTensorInt32, std::move(shape)}; }

TEST(Npy, ReadsEveryVersion) {
  for (const char version : {1, 2, 3}) {
    EXPECT_THAT(
        read_array(npy_file("<f4", "(2,)", raw({1.5F, -2.0F}), "False", version), floats({2})).numbers(),
        ElementsAre(1.5, -2));
  }
  EXPECT_THAT(read_array(npy_file("<f4", "(1L, 1L)", raw({3.0F})), floats({1, 1})).numbers(), ElementsAre(3));
}

TEST(Npy, ReadsBigEndianFortranOrder) {
  const std::string columns = "\0\0\0\6\0\2\0\x8\0\4\0\xa\0\1\0\7\0\3\0\x9\0\5\1\0"s;
  EXPECT_THAT(read_array(npy_file(">i2", "(2, 3, 2)", columns, "True"), integers({2, 3, 2})).numbers(),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 256));
}

TEST(Npy, ChangesWidthWhereTheValuesFit) {
  EXPECT_THAT(read_array(npy_file("<f8", "(1,)", raw({0.25})), floats({1})).numbers(), ElementsAre(0.25));
  EXPECT_THAT(read_array(npy_file("<f2", "(1,)", "\0\x3e"s), floats({1})).numbers(), ElementsAre(1.5));
  EXPECT_THAT(read_array(npy_file("<i8", "(1,)", raw<std::int64_t>({-7})), integers({1})).numbers(),
              ElementsAre(-7));
  EXPECT_THAT(array_refusal(npy_file("<i8", "(2,)", raw<std::int64_t>({0, 1LL << 31})), integers({2})),
              HasSubstr("element 1 of the int64 array is 2147483648"));
  EXPECT_THAT(array_refusal(npy_file("<f8", "(1,)", raw({1e300})), floats({1})),
              HasSubstr("is held as float32"));
}

TEST(Npy, FillsInUnknownDimensions) {
  EXPECT_THAT(read_array(npy_file("<f4", "(2, 1)", raw({1.0F, 2.0F})), floats({0, 1})).type.dimensions,
              ElementsAre(2, 1));
}

TEST(Npy, MismatchNamesWhatWasFoundAndWhatIsNeeded) {
  EXPECT_THAT(array_refusal(npy_file("<f4", "(2,)", raw({1.0F, 2.0F})), floats({1, 2})),
              HasSubstr("the array is float32 [2], but input 'x' needs float32 [1, 2]"));
  EXPECT_THAT(array_refusal(npy_file("|u1", "(1,)", "a"), floats({1})),
              HasSubstr("is uint8 [1], but input 'x' needs float32 [1]"));
  EXPECT_THAT(
      array_refusal(npy_file("|u1", "(1,)", "a"), {OperandCode::kTensorQuant8AsymmSigned, {1}, 0.5, -3}),
      AllOf(HasSubstr("needs int8"), HasSubstr("round(real / 0.5 + -3)")));
}

TEST(Npy, DamageAndOtherContentsAreRefused) {
  const std::string whole = npy_file("<f4", "(2,)", raw({1.0F, 2.0F}));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(array_refusal(whole.substr(0, size), floats({2})), HasSubstr("numpy.save")) << size;
  }
  EXPECT_THAT(array_refusal("PK\3\4", floats({2})), HasSubstr(".npz"));
  EXPECT_THAT(array_refusal(npy_file("|O", "(2,)", ""), floats({2})), HasSubstr("type '|O'"));
  EXPECT_THAT(array_refusal(npy_file("<f4", "(-2,)", ""), floats({2})), HasSubstr("damaged"));
  EXPECT_THAT(array_refusal(npy_file("<f4", "(4000000000, 4000000000)", ""), floats({})), HasSubstr("4 GiB"));
}

TEST(Npy, WritesWhatNumpyWrites) {
  std::string header = "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }"s;
  header.resize(127, ' ');
  EXPECT_EQ(encode_npy(cpu::Tensor::from_numbers(floats({1}), {{1.5}}), {}), header + '\n' + raw({1.5F}));
}

TEST(Npy, PortsRestoreTheAuthorsTypeAndShape) {
  const cpu::Tensor one = cpu::Tensor::from_numbers(integers({1}), {{-5.0}});
  const LoadedModel::Port scalar{.is_int64 = true, .is_scalar = true};
  EXPECT_THAT(encode_npy(one, scalar),
              AllOf(HasSubstr("'<i8'"), HasSubstr("()"), testing::EndsWith(raw<std::int64_t>({-5}))));
  EXPECT_EQ(read_array(encode_npy(one, scalar), one.type, scalar).bytes, one.bytes);

  const cpu::Tensor merged = cpu::Tensor::from_numbers(integers({2, 1, 1, 1}), {{1.0, 2.0}});
  const LoadedModel::Port deep{.unmerged_shape = {1, 2, 1, 1, 1}};
  EXPECT_THAT(encode_npy(merged, deep), HasSubstr("(1, 2, 1, 1, 1)"));
  EXPECT_EQ(read_array(encode_npy(merged, deep), merged.type, deep).type.dimensions, merged.type.dimensions);
}

}  // namespace
}  // namespace nnemu::test
