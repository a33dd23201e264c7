#include "emulator/scenario/models/sample_folder.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

struct FolderListing {
  std::vector<SampleFile> arrays;
  std::vector<SampleFile> subfolders;
};

FolderListing list_folder(const std::filesystem::path& folder, const Node& node) {
  FolderListing listing;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename().string();
    if (name.starts_with('.')) continue;
    if (std::error_code ignored; entry->is_directory(ignored)) {
      listing.subfolders.push_back({std::move(name), entry->path()});
    } else if (to_lower(name).ends_with(".npy")) {
      listing.arrays.push_back({std::move(name), entry->path()});
    }
  }
  if (error) {
    node.fail(fmt::format("the folder {} cannot be read: {}", in_quotes(folder.string()), error.message()),
              "Check its permissions.");
  }
  const auto order = [](const SampleFile& file) { return std::pair(to_lower(file.name), file.name); };
  std::ranges::sort(listing.arrays, {}, order);
  std::ranges::sort(listing.subfolders, {}, order);
  return listing;
}

// An input's name may contain characters that a file name cannot, so input_N.npy is accepted as well.
const SampleFile* find_file_of_port(const std::vector<SampleFile>& files, const std::string& name,
                                    std::size_t port) {
  for (const std::string& wanted : {name + ".npy", fmt::format("input_{}.npy", port)}) {
    auto found = std::ranges::find(files, wanted, &SampleFile::name);
    if (found == files.end()) {
      found = std::ranges::find(files, to_lower(wanted),
                                [](const SampleFile& file) { return to_lower(file.name); });
    }
    if (found != files.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

std::vector<SampleFile> samples_of_one_input(const Node& node) {
  FolderListing listing = list_folder(Path::read(node), node);
  if (!listing.arrays.empty()) return std::move(listing.arrays);
  std::vector<SampleFile> samples;
  for (const SampleFile& subfolder : listing.subfolders) {
    for (const SampleFile& file : list_folder(subfolder.path, node).arrays)
      samples.push_back({subfolder.name + "/" + file.name, file.path});
  }
  if (samples.empty()) {
    node.fail(fmt::format("the folder {} holds no .npy files", in_quotes(node.text)),
              "Save each sample there with numpy.save, as an array of the input's type and shape.");
  }
  return samples;
}

std::vector<std::vector<SampleFile>> samples_of_all_inputs(const Node& node, const LoadedModel& model) {
  constexpr const char* kRemedy =
      "Give each sample a subfolder with a .npy file for every input, or name a folder for each input, as in "
      "inputs: [images, masks].";
  std::vector<std::vector<SampleFile>> files(model.inputs.size());
  for (const SampleFile& sample : list_folder(Path::read(node), node).subfolders) {
    const std::vector<SampleFile> arrays = list_folder(sample.path, node).arrays;
    for (std::size_t port = 0; port < files.size() && !arrays.empty(); ++port) {
      const std::string& name = model.inputs[port].name;
      const SampleFile* file = find_file_of_port(arrays, name, port);
      if (file == nullptr) {
        node.fail(fmt::format("the sample {} has no file {} or 'input_{}.npy'", in_quotes(sample.name),
                              in_quotes(name + ".npy"), port),
                  kRemedy);
      }
      files[port].push_back({sample.name, file->path});
    }
  }
  if (files.front().empty()) {
    node.fail(fmt::format("the model takes {} inputs, but the folder {} has no subfolders with .npy files",
                          files.size(), in_quotes(node.text)),
              kRemedy);
  }
  return files;
}

}  // namespace nnemu::reader
