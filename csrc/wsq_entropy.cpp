#include "wsq_entropy.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <stdexcept>

#include "loops.h"

namespace edgefq {
namespace {

// Symbols 1 to 100 are runs of zeros, and 107 to 254 coefficients. Those between have 8 or 16 further bits.
enum Symbol { kLongestRun = 100, kPlus8, kMinus8, kPlus16, kMinus16, kRun8, kRun16, kLeastValue, kZero = 180, kUnused = 255 };
constexpr int kQuickBits = 10;  // codes up to this long are looked up in one step

[[noreturn]] void refuse() { throw std::invalid_argument("its WSQ data is damaged"); }

// Calls `use` with each symbol, its code and the code's length.
template <class Use>
void for_each_code(const HuffmanTable& table, const Use& use) {
  const char* symbol = table.symbols.data();
  for (uint32_t length = 1, code = 0; length <= kLongestCode; ++length, code *= 2)
    for (int i = 0; i < table.counts[length - 1]; ++i, ++code) {
      if (code >> length) refuse();
      use(uint8_t(*symbol++), code, length);
    }
}

Token escaped(Symbol narrow, Symbol wide, int value) {
  return value < 256 ? Token{uint8_t(narrow), 8, uint16_t(value)} : Token{uint8_t(wide), 16, uint16_t(value)};
}

// Huffman's code lengths. `kUnused` weighs nothing and so takes the code of all ones, which pads a block.
std::array<int, 256> code_lengths(const std::array<uint64_t, 256>& weights) {
  using Entry = std::pair<uint64_t, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> lightest;
  for (int symbol = 0; symbol < 256; ++symbol)
    if (weights[symbol] || symbol == kUnused) lightest.emplace(weights[symbol], symbol);
  std::vector<int> parents(256);
  while (lightest.size() > 1) {
    uint64_t weight = 0;
    for (int i = 0; i < 2; ++i, lightest.pop()) weight += lightest.top().first, parents[lightest.top().second] = int(parents.size());
    lightest.emplace(weight, int(parents.size()));
    parents.push_back(0);
  }
  std::array<int, 256> lengths{};
  for (int symbol = 0; symbol < 256; ++symbol)
    for (int node = symbol; parents[node]; node = parents[node]) ++lengths[symbol];
  return lengths;
}

}  // namespace

std::vector<Token> tokens_of(const std::vector<int16_t>& values) {
  std::vector<uint32_t> places(values.size() + 1);
  size_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) places[count] = uint32_t(i), count += values[i] != 0;

  std::vector<Token> tokens(2 * count + values.size() / UINT16_MAX + 2);
  Token* out = tokens.data();
  const auto add_run = [&](size_t run) {
    for (; run > UINT16_MAX; run -= UINT16_MAX) *out++ = escaped(kRun8, kRun16, UINT16_MAX);
    *out = run <= kLongestRun ? Token{uint8_t(run), 0, 0} : escaped(kRun8, kRun16, int(run));
    out += run > 0;
  };
  size_t next = 0;
  for (size_t i = 0; i < count; next = places[i++] + 1) {
    add_run(places[i] - next);
    const int value = values[places[i]];
    if (kZero + value >= kLeastValue && kZero + value < kUnused) *out++ = {uint8_t(kZero + value), 0, 0};
    else *out++ = value > 0 ? escaped(kPlus8, kPlus16, value) : escaped(kMinus8, kMinus16, -value);
  }
  add_run(values.size() - next);
  tokens.resize(out - tokens.data());
  return tokens;
}

HuffmanTable best_table(const std::vector<const std::vector<Token>*>& blocks) {
  std::array<uint64_t, 256> weights{0, 1};  // no table may be empty
  for (const auto* block : blocks)
    for (const Token& token : *block) ++weights[token.symbol];
  std::array<int, 256> lengths;
  while ((lengths = code_lengths(weights))[kUnused] > kLongestCode)
    for (uint64_t& weight : weights) weight = (weight + 1) / 2;
  HuffmanTable table;
  for (int length = 1; length <= kLongestCode; ++length)
    for (int symbol = 0; symbol < kUnused; ++symbol)
      if (lengths[symbol] == length) ++table.counts[length - 1], table.symbols += char(symbol);
  return table;
}

std::string encode_block(const std::vector<Token>& tokens, const HuffmanTable& table) {
  uint32_t codes[256] = {}, lengths[256] = {};
  for_each_code(table, [&](uint8_t symbol, uint32_t code, uint32_t length) { codes[symbol] = code, lengths[symbol] = length; });
  std::vector<char> packed(4 * tokens.size() + 16);
  char* out = packed.data();
  uint64_t bits = 0;
  int held = 0;
  const auto put = [&](uint64_t code, int length) {
    bits = bits << length | code, held += length;
    store(out, __builtin_bswap64(bits << (64 - held)));
    out += held / 8, held %= 8;
  };
  for (const Token& token : tokens) put(codes[token.symbol] << token.extra_bits | token.extra, lengths[token.symbol] + token.extra_bits);
  if (held) put(0xff >> held, 8 - held);

  std::string block;
  for (char* from = packed.data(); from < out;) {
    char* marker = std::find(from, out, '\xff');
    block.append(from, marker);
    if (marker < out) block.append("\xff", 2);  // a zero tells it from a marker
    from = marker + 1;
  }
  return block;
}

int16_t* decode_block(std::string_view block, const HuffmanTable& table, int16_t* first, int16_t* last) {
  struct Code {
    uint16_t start;  // of the 16-bit words that begin with it
    uint8_t symbol, length;
  };
  std::vector<Code> quick(1 << kQuickBits), slow;
  for_each_code(table, [&](uint8_t symbol, uint32_t code, uint32_t length) {
    const Code entry{uint16_t(code << (kLongestCode - length)), symbol, uint8_t(length)};
    if (length > kQuickBits) slow.push_back(entry);
    else std::fill_n(&quick[code << (kQuickBits - length)], 1 << (kQuickBits - length), entry);
  });
  const auto long_code = [&](uint32_t word) {
    const auto after = std::upper_bound(slow.begin(), slow.end(), word, [](uint32_t a, const Code& b) { return a < b.start; });
    return after != slow.begin() && (word - after[-1].start) >> (kLongestCode - after[-1].length) == 0 ? after[-1] : Code{};
  };

  std::string bytes;
  for (size_t from = 0; from < block.size();) {
    const size_t marker = std::min(block.find('\xff', from), block.size());
    bytes += block.substr(from, marker + 1 - from), from = marker + 2;
  }
  const size_t end = 8 * bytes.size();
  bytes.append(8, '\xff');

  for (size_t place = 0; place < end;) {
    const uint64_t bits = __builtin_bswap64(load<uint64_t>(&bytes[place / 8])) << place % 8;
    Code code = quick[bits >> (64 - kQuickBits)];
    if (!code.length) code = long_code(uint32_t(bits >> (64 - kLongestCode)));
    if (!code.length || place + code.length > end) {
      if (end - place >= 8) refuse();
      break;  // padding
    }
    place += code.length;
    const int symbol = code.symbol;
    int step = symbol <= kLongestRun ? symbol : 1, value = symbol <= kLongestRun ? 0 : symbol - kZero;
    if (symbol > kLongestRun && symbol < kLeastValue) {
      const int count = symbol == kPlus8 || symbol == kMinus8 || symbol == kRun8 ? 8 : 16;
      const int extra = int(bits << code.length >> (64 - count));
      if ((place += count) > end) refuse();
      if (symbol >= kRun8) step = extra, value = 0;
      else value = symbol == kPlus8 || symbol == kPlus16 ? extra : -extra;
      if (!step) continue;
    }
    if (!step || symbol == kUnused || step > last - first) refuse();
    *first = int16_t(value), first += step;
  }
  return first;
}

}  // namespace edgefq
