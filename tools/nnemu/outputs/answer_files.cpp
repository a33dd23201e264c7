#include "tools/nnemu/outputs/answer_files.h"

#include "tools/nnemu/outputs/distinct_files.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {

void AnswerFiles::offer(const char* option, const char* help, std::function<void(std::ostream&)> write) {
  Offer& offer = offers_.emplace_back();
  offer.option = option;
  offer.write = std::move(write);
  line_.option(option, "FILE", help, offer.path);
}

void AnswerFiles::open() {
  offers_.remove_if([](const Offer& offer) { return !offer.path; });
  DistinctFiles files(line_);

  for (const Offer& offer : offers_) files.writes_report(offer.option, *offer.path);
  for (Offer& offer : offers_) offer.file.emplace(*offer.path);
}

void AnswerFiles::finish(std::string_view summary) {
  // No file is committed until all are written, so that a full disk leaves every existing file unchanged.
  for (Offer& offer : offers_) {
    offer.write(offer.file->stream());
    offer.file->close();
  }
  bool output_is_taken = false;
  for (Offer& offer : offers_) {
    offer.file->commit();
    output_is_taken |= is_standard_output(*offer.path);
  }
  if (!output_is_taken) print(summary);
}

}  // namespace nnemu::cli
