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
  std::string name;  // The file's path relative to the folder that the scenario names.
  std::filesystem::path path;
};

// Lists the samples of one input: the folder's own files, or the files of its subfolders if it has none. The
// result is never empty.
std::vector<SampleFile> samples_of_one_input(const Node& node);

// Lists the samples of all inputs, from a folder with one subfolder for each sample. Each subfolder holds
// NAME.npy or input_N.npy for each of the model's inputs. The result has one list of files for each input,
// and each file is named after its subfolder.
std::vector<std::vector<SampleFile>> samples_of_all_inputs(const Node& node, const LoadedModel& model);

}  // namespace nnemu::reader
