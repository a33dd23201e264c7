#include "emulator/models/graph/errors.h"

#include "emulator/base/input_error.h"

namespace nnemu::source {

void rethrow_as_input_error(const std::string& file, const std::string& invalid_remedy) {
  const SourceLocation where{file};
  try {
    throw;
  } catch (const InvalidModel& error) {
    throw InputError(
        where, fmt::format("the model is not consistent: {}", error.what()),
        invalid_remedy.empty()
            ? "Convert or download it again. If its framework runs it, please report a bug in nnemu."
            : invalid_remedy);
  } catch (const TooLarge& error) {
    throw InputError(where, fmt::format("the model is too large: {}", error.what()),
                     "Split it, or shrink its inputs and loops. If it should be small, the file is damaged.");
  } catch (const Unsupported& error) {
    throw InputError(where, fmt::format("nnemu cannot run this model: {}", error.what()),
                     "Its inputs and outputs must be tensors of numbers.");
  }
}

}  // namespace nnemu::source
