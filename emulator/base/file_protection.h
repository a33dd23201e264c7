#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// The one rule that keeps an output from destroying a user's file. An output may replace a file only if
//
// - this process has not used that file as an input, under any name, and
// - the file is empty, or is an unedited output of the same kind.
//
// MappedFile records every file that it reads, and OutputFile applies the rule, so a command gets the
// protection without asking for it. All of these functions may be called from any thread.
namespace nnemu {

enum class FileKind {
  kReport,   // JSON, JUnit XML, Markdown, CSV, a page or a trace.
  kProfile,  // A profile from `calibrate`. Its text must come from with_checksum().
  kFinding,  // A scenario from `explore`. Its text must come from with_checksum().
  kTensor,   // A .npy file from --save-outputs.
  kTuned,    // A scenario from `tune`. Its text must come from with_checksum().
};

// Records that a file or folder is an input. `noun` describes it in messages, for example "model". If it is a
// folder of samples, no tensor may be written anywhere inside it, because the tensor would become a sample.
void protect_input(const std::filesystem::path& path, std::string_view noun);

// Lets an output replace an input that has been read completely, such as a baseline that the run updates.
void release_input(const std::filesystem::path& path);

// Returns the input files that have been recorded so far and still exist, without duplicates.
std::vector<std::filesystem::path> recorded_input_files();

// Throws InputError if the rule forbids writing an output of this kind at `path`.
void require_replaceable(const std::filesystem::path& path, FileKind kind);

// Appends a comment that shows later whether the YAML text has been edited.
std::string with_checksum(std::string yaml, FileKind kind);

}  // namespace nnemu
