#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emulator/models/loaded_model.h"
#include "emulator/scenario/document/node.h"

// Finds the .npy files in a folder of samples. Hidden files and files of other kinds are ignored, letter case
// does not matter, and samples are in the order of their names. Errors are reported at `node`.
namespace nnemu::reader {

struct SampleFile {
  std::string name;  // Its path within the folder that was named.
  std::filesystem::path path;
};

// For a folder that holds samples of one input: its files, or else those of its subfolders. There is at least
// one.
std::vector<SampleFile> samples_of_one_input(const Node& node);

// For a folder with a subfolder for each sample, which holds NAME.npy or input_N.npy for each of the model's
// inputs. Returns the files of each input, which are named after their subfolders.
std::vector<std::vector<SampleFile>> samples_of_all_inputs(const Node& node, const LoadedModel& model);

}  // namespace nnemu::reader
