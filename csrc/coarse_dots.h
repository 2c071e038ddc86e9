// Dot products of queries with two-bit codes: the scan that reads every vector of an index.
#pragma once

#include <cstdint>

namespace edgefq {

// A panel holds 16 vectors in lines of 64 bytes, four from each vector. Each byte has four codes,
// and a query has 16 values for each line: four for the lowest two bits, then for the next two.
constexpr int kPanelVectors = 16, kLineBytes = 64, kLineValues = 16;
constexpr int kBlockPanels = 16, kBlockVectors = kBlockPanels * kPanelVectors;
constexpr int kQueriesAtOnce = 8;

// Writes kBlockVectors products for each query. There are either one or kQueriesAtOnce of those.
void coarse_dots(const uint8_t* block, int lines, const int8_t* queries, int count, int32_t* products);

}  // namespace edgefq
