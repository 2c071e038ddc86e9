// The Huffman coding of WSQ's quantised coefficients.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace edgefq {

constexpr int kLongestCode = 16;

struct HuffmanTable {
  std::array<uint8_t, kLongestCode> counts{};  // of the codes of each length
  std::string symbols;                         // in the order of their codes
};

// A run of zeros or a coefficient, with the bits that follow its code.
struct Token {
  uint8_t symbol, extra_bits;
  uint16_t extra;
};

std::vector<Token> tokens_of(const std::vector<int16_t>& values);
HuffmanTable best_table(const std::vector<const std::vector<Token>*>& blocks);
std::string encode_block(const std::vector<Token>& tokens, const HuffmanTable& table);

// Fills in values that start as zeros, and returns the place after the last. Throws std::invalid_argument.
int16_t* decode_block(std::string_view block, const HuffmanTable& table, int16_t* first, int16_t* last);

}  // namespace edgefq
