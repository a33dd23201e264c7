#include "emulator/simulation/faults/output_tamperer.h"

#include "emulator/simulation/faults/corruption.h"

namespace nnemu {

std::span<std::byte> OutputTamperer::bytes_of(const Argument& output, std::size_t index,
                                              std::span<const OutputShape> shapes) {
  if (output.buffer != BufferToken::kNone) return hardware_.buffer_bytes(output.buffer);
  if (index >= shapes.size()) return {output.data, output.length};
  const OperandType& type = model_.operands[model_.outputs[index]].type;
  return {output.data, std::min(output.length, type.with_dimensions(shapes[index].dimensions).bytes())};
}

void OutputTamperer::after_success(const ExecuteRequest& request, std::span<const OutputShape> shapes,
                                   const FiredFaults& fired_faults) {
  const Corrupt* kind = fired_faults.as<Corrupt>();
  const bool saves_outputs = schedule_.serves_stale_outputs();
  if (request.timing_only || (kind == nullptr && !saves_outputs)) return;
  previous_.resize(request.outputs.size());

  bool done = false;
  for (std::size_t index = 0; index < request.outputs.size(); ++index) {
    const Argument& output = request.outputs[index];
    const ContentHash hash = output.hash != nullptr ? *output.hash : ContentHash::kUnknown;
    SavedOutput& previous = previous_[index];
    const bool must_save = saves_outputs && (hash == ContentHash::kUnknown || hash != previous.hash);
    const bool must_corrupt = kind != nullptr && !done;
    if (output.omitted() || (!must_save && !must_corrupt)) continue;

    const std::span<std::byte> bytes = bytes_of(output, index, shapes);
    SavedOutput computed;
    if (must_save) computed = {{bytes.begin(), bytes.end()}, hash};
    if (must_corrupt) {
      corrupt(*kind, model_.operands[model_.outputs[index]].type, bytes, *fired_faults.random,
              previous.bytes);
      if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
      // A bit flip changes only one bit across all outputs.
      done = *kind == Corrupt::kBitFlip && !bytes.empty();
    }
    if (must_save) previous = std::move(computed);
  }
}

}  // namespace nnemu
