#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <vector>

#include "emulator/models/model_sources.h"
#include "emulator/models/tflite/schema_generated.h"

namespace nnemu::test {

namespace fb = tflite::fb;
using enum fb::Code;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Numbers = std::vector<double>;
using Indexes = std::vector<int>;

// A tensor of a test file. Results are usually left without a shape, as the importer must infer it.
struct Spec {
  fb::Element element = fb::Element::FLOAT32;
  Indexes shape;
  std::vector<float> scales;
  std::int64_t zero_point = 0;
  int scale_dimension = 0;
  std::string name;
  Indexes signature;
  bool is_variable = false;
  flatbuffers::Offset<fb::Sparsity> sparsity;
  flatbuffers::Offset<fb::BlockwiseQuantization> blocks;
};

inline Spec f32(Indexes shape = {}) { return {fb::Element::FLOAT32, std::move(shape)}; }
inline Spec i32(Indexes shape = {}) { return {fb::Element::INT32, std::move(shape)}; }
inline Spec i64(Indexes shape = {}) { return {fb::Element::INT64, std::move(shape)}; }
inline Spec flags(Indexes shape = {}) { return {fb::Element::BOOL, std::move(shape)}; }
inline Spec u8(float scale, int zero_point, Indexes shape = {}) {
  return {fb::Element::UINT8, std::move(shape), {scale}, zero_point};
}
inline Spec i8(float scale, int zero_point, Indexes shape = {}) {
  return {fb::Element::INT8, std::move(shape), {scale}, zero_point};
}
inline Spec named(std::string name, Spec spec) {
  spec.name = std::move(name);
  return spec;
}

struct Options {
  Options() = default;
  template <class Table>
  Options(flatbuffers::Offset<Table> offset)
      : tag(fb::OptionsTraits<Table>::enum_value),
        more_tag(fb::MoreOptionsTraits<Table>::enum_value),
        table(offset.Union()) {}

  fb::Options tag = fb::Options::NONE;
  fb::MoreOptions more_tag = fb::MoreOptions::NONE;
  flatbuffers::Offset<void> table;
};

// An output as the model's author sees it.
struct Array {
  Dimensions shape;
  Numbers numbers;
};
std::ostream& operator<<(std::ostream& out, const Array& array);
testing::Matcher<const Array&> is_array(const Dimensions& shape, const Numbers& numbers,
                                        double tolerance = 1e-5);

Numbers counting(int count, double first = 0);

// Writes a .tflite file, imports it and runs it. Tensors and operators go to the latest subgraph begun.
class TfliteWriter {
 public:
  struct Operator {
    fb::Code code;
    Indexes inputs;
    Indexes outputs;
    Options options;
    Indexes intermediates;
    std::string custom_name;
    std::vector<std::uint8_t> custom_options;
    int version = 1;
  };

  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  int tensor(const Spec& spec, std::uint32_t buffer = 0);
  int input(const Spec& spec, Numbers numbers = {});
  int constant(const Spec& spec, const Numbers& numbers);
  int raw_constant(const Spec& spec, const std::vector<std::uint8_t>& bytes);
  int outside_constant(const Spec& spec, std::uint64_t offset, std::uint64_t size);
  int state(Spec spec);
  int ints(const Numbers& numbers) { return constant(i32({static_cast<int>(numbers.size())}), numbers); }
  int scalar(double number) { return constant(i32(), {number}); }

  void add(const Operator& op);
  int add(fb::Code code, const Indexes& inputs, const Spec& result = {}, const Options& options = {});
  Indexes add_many(fb::Code code, const Indexes& inputs, const std::vector<Spec>& results,
                   const Options& options = {});

  // Subgraphs are numbered from 1 in the order begun. Ending one returns to the main subgraph.
  int begin_subgraph();
  void end_subgraph(const Indexes& outputs);
  void alias_input(const std::string& name, int tensor);
  void add_signature(const std::string& key, int subgraph);

  // Only one of these may be called, once.
  std::string bytes(const Indexes& outputs);
  LoadedModel load(const Indexes& outputs, const ModelOptions& options = {});
  source::SharedGraph read(const Indexes& outputs, const ModelOptions& options = {});
  // States are fed back from run to run, and the last run's outputs are returned. It runs the model as it is
  // lowered for NNAPI, and checks that the internal operations give the same results to within rounding.
  std::vector<Array> run_all(const Indexes& outputs, int runs = 1, const ModelOptions& options = {});
  Array run(int output, int runs = 1) { return run_all({output}, runs).front(); }
  // The message of the InputError that importing must throw.
  std::string refusal(const Indexes& outputs, const ModelOptions& options = {});

  // Of the model that was loaded.
  const LoadedModel& loaded() const { return loaded_; }
  std::vector<std::string_view> operations() const;

 private:
  struct Subgraph {
    std::vector<flatbuffers::Offset<fb::Tensor>> tensors;
    std::vector<flatbuffers::Offset<fb::Operator>> operators;
    Indexes inputs;
    Indexes outputs;
  };

  std::vector<Array> run_loaded(const LoadedModel& loaded, int runs) const;

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Subgraph> subgraphs_{1};
  std::size_t current_ = 0;
  std::vector<flatbuffers::Offset<fb::OperatorCode>> codes_;
  std::vector<flatbuffers::Offset<fb::Buffer>> buffers_{fb::CreateBuffer(builder_)};
  std::vector<flatbuffers::Offset<fb::TensorAlias>> aliases_;
  std::vector<flatbuffers::Offset<fb::Signature>> signatures_;
  std::vector<Numbers> input_numbers_;
  LoadedModel loaded_;
};

LoadedModel import_bytes(const std::string& bytes, const ModelOptions& options = {});

class TfliteTest : public testing::Test, protected TfliteWriter {};

}  // namespace nnemu::test
