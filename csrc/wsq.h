// WSQ, the FBI's compression for grey fingerprints. A file that cannot be read throws std::invalid_argument.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "image.h"

namespace edgefq {

constexpr int kMostWsqSide = 32000, kMostWsqPixels = 64'000'000;

struct WsqHeader {
  Size size{};
  std::vector<std::string> comments;
};

WsqHeader wsq_header(std::string_view file);
Bytes decode_wsq(std::string_view file);

// `rate` is the bits a pixel that the quantiser aims at; files come out smaller.
std::string encode_wsq(const Bytes& gray, double rate, const std::vector<std::string>& comments);

}  // namespace edgefq
