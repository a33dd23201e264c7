#pragma once

// emulator/base holds the utilities that all other parts of the emulator use: errors for invalid input (this
// file), safe reading and writing of files, text for messages, seeded random numbers and parallel jobs.

#include <stdexcept>
#include <string>

namespace nnemu {

// Where in the user's input a value was written. `file` may also name a command-line option.
struct SourceLocation {
  std::string file;
  int line = 0;  // Counts from 1. It is 0 if there is no line to point to.
};

// Reports invalid input from the user. The program prints what() and exits with status 2.
class InputError : public std::runtime_error {
 public:
  // what() returns "file:line: problem", with the remedy on the next line.
  InputError(SourceLocation where, std::string problem, std::string remedy);

  const SourceLocation& where() const { return where_; }
  const std::string& problem() const { return problem_; }
  const std::string& remedy() const { return remedy_; }

 private:
  SourceLocation where_;
  std::string problem_;
  std::string remedy_;
};

}  // namespace nnemu
