#include <fuzzer/FuzzedDataProvider.h>

#include "shared/supervisor/mask_lines.hpp"
#include "shared/supervisor/masker.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/mask_pieces.hpp"

namespace flow {
namespace {

/// The stream again, with each mask line in brackets.
std::string marked(std::string_view stream, std::size_t stride) {
  std::string whole;
  std::string marks;
  for (const OutputPiece& piece : pieces_of(stream, stride)) {
    whole.append(piece.text).append(piece.mask_line);
    marks += piece.text;
    if (piece.mask_line.empty()) continue;
    marks += '[' + piece.mask_line + ']';
    for (const std::string& value : values_to_mask(piece.mask_line)) {
      expect(!value.empty() && !value.contains('\0'), "a value to mask is one that can be printed");
    }
  }
  expect(whole == stream, "the pieces make up the stream");
  return marks;
}

std::string mask_lines_when_joined(std::string_view stream, std::size_t stride) {
  std::string lines;
  for (const OutputPiece& piece : pieces_of(stream, stride, true)) lines += piece.mask_line;
  return lines;
}

std::string masked(Masker masker, std::string_view stream, std::size_t stride) {
  std::string out;
  for (std::size_t at = 0; at < stream.size(); at += stride) {
    masker.feed(stream.substr(at, stride), out);
  }
  masker.finish(out);
  return out;
}

}  // namespace

void fuzz_one(std::string_view bytes) {
  FuzzedDataProvider data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  const auto stride = data.ConsumeIntegralInRange<std::size_t>(1, 100);
  const std::string secret = data.ConsumeRandomLengthString();
  std::string stream = data.ConsumeRandomLengthString();
  stream += "::add-mask::" + secret + data.ConsumeRemainingBytesAsString();
  expect(marked(stream, stride) == marked(stream, stream.size()), "splitting moves no mask line");
  expect(mask_lines_when_joined(stream, stride) == mask_lines_when_joined(stream, stream.size()),
         "nor does it in joined streams");

  const Masker masker({secret});
  const std::string shown = masked(masker, stream, stride);
  expect(shown == masked(masker, stream, stream.size()), "splitting changes no mask");
  for (const std::string& form : secret_forms(secret)) {
    expect(form.contains('*') || !shown.contains(form), "no form of a secret is shown");
  }
}

}  // namespace flow
