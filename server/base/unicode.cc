#include "server/base/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

namespace bellman {
namespace {

std::string InForm(const icu::Normalizer2* (*form)(UErrorCode&), std::string_view text) {
  std::string normal;
  icu::StringByteSink<std::string> sink(&normal);
  UErrorCode error = U_ZERO_ERROR;
  if (const icu::Normalizer2* normalizer = form(error)) {
    normalizer->normalizeUTF8(0, text, sink, nullptr, error);
  }
  return U_SUCCESS(error) ? normal : std::string(text);
}

}  // namespace

std::string Composed(std::string_view text) {
  return InForm(icu::Normalizer2::getNFCInstance, text);
}

std::string Decomposed(std::string_view text) {
  return InForm(icu::Normalizer2::getNFDInstance, text);
}

}  // namespace bellman
