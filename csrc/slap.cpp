#include "slap.h"

#include <map>

#include "seams.h"

namespace edgefq {
namespace {

constexpr int kHeadings = 24;
constexpr double kFullVote = 1000;  // the area of a fingertip
constexpr double kUprightBias = 0.5, kShapeWeight = 1.2, kCurlWeight = 0.035, kArch = 1.6;
constexpr double kLeastFlatRadius = 7, kMostFlatRadius = 22;  // scraps and rolled prints may be long any way
constexpr double kCurlReach = 7;

constexpr double kInLine = 0.3;  // of two lobes' widths together, between their middles
constexpr double kCrease = 4, kHalfWidth = 24, kWholeWidth = 38, kFlankShare = 0.7;
constexpr double kShortTip = 30, kTipLength = 54, kTipShape = 1.35, kOverlong = 1.15;
constexpr double kFingerWidth = 33, kWidestFlat = 50, kWidestRolled = 90, kTwoWidths = 1.65, kOneArch = 0.4;
constexpr double kLeastShare = 0.2, kLeastWidthShare = 0.5, kLikeWidth = 0.75, kLeastArea = 250;
constexpr double kLeastTipRadius = 6, kLeastWidth = 17, kMostStraightness = 0.88;
constexpr double kJointGap = 8, kFingerLength = 70, kJointStraightness = 0.45, kJointShare = 0.6, kCurled = 0.35;
constexpr size_t kMostFingers = 10;

// How well a lobe's ridges follow a fingertip's, which arch over its end and lie flat at its base.
double archedness(const Lobe& lobe, Point up) {
  const Point centre = lobe.centre(), right{-up.y, up.x};
  const double reach = std::hypot(lobe.spread(up), lobe.spread(right)) + lobe.side;
  double agreement = 0, coherence = 1e-6;
  for (const FlowCell& cell : lobe.cells) {
    const Point offset = (cell.at - centre) * (1 / reach);
    const Point normal = up + right * (kArch * dot(offset, right) * std::clamp(dot(offset, up) + 1, 0.0, 1.0));
    agreement += dot(cell.flow, doubled(normal)) / dot(normal, normal), coherence += length(cell.flow);
  }
  return agreement / coherence;
}

// From the middle of the lobes to the middle of their curled ridges, which the tips have and the joints lack.
Point curl_offset(const std::vector<Lobe>& lobes) {
  std::map<std::pair<int, int>, Lobe> squares;
  for (const Lobe& lobe : lobes)
    for (const FlowCell& cell : lobe.cells)
      squares[{int(cell.at.x / kCurlReach), int(cell.at.y / kCurlReach)}].cells.push_back(cell);
  Point middle, curled;
  double count = 0, curl = 1e-6;
  for (const auto& [place, square] : squares) {
    const double cells = double(square.cells.size()), own = cells * (1 - square.straightness());
    middle = middle + square.centre() * cells, count += cells;
    curled = curled + square.centre() * own, curl += own;
  }
  return curled * (1 / curl) - middle * (1 / count);
}

// A lobe, measured along and across the hand.
struct Part {
  Part(Lobe from, Point up)
      : lobe(std::move(from)), along(lobe.span(up)), across(lobe.span({-up.y, up.x})), base(along.low),
        middle(cross(up, lobe.centre())), width(4 * lobe.spread({-up.y, up.x})) {}

  Lobe lobe;
  Span along, across;
  double base;  // where it ended before any joint was cut off
  double middle, width;
};

double gap(Span a, Span b) { return std::max(a.low - b.high, b.low - a.high); }
double joined_length(Span a, Span b) { return std::max(a.high, b.high) - std::min(a.low, b.low); }
bool is_in_line(const Part& a, const Part& b) { return std::abs(a.middle - b.middle) < kInLine * (a.width + b.width); }

// Whether dry skin or a scar, and no crease or gap between fingers, has parted `piece` from `larger`.
bool is_piece_of(const Part& piece, const Part& larger, Point up) {
  const double apart = gap(piece.along, larger.along);
  const bool fits = joined_length(piece.along, larger.along) < kTipLength;
  if (is_in_line(piece, larger)) {
    const Span upper = piece.along.high > larger.along.high ? piece.along : larger.along;
    return apart < -piece.along.length() / 2 || (fits && apart < kCrease && upper.length() < kShortTip);
  }
  const bool is_left = piece.middle < larger.middle;
  const bool may_be_rolled = larger.width > kFingerWidth && piece.width < kFlankShare * larger.width;
  if (may_be_rolled && apart < 0 && gap(piece.across, larger.across) < 0 &&
      share_an_arch((is_left ? piece : larger).lobe, (is_left ? larger : piece).lobe, up))
    return true;
  const bool are_halves = larger.width < kHalfWidth && joined_length(piece.across, larger.across) < kWholeWidth;
  return fits && apart < 0 && (are_halves || gap(piece.across, larger.across) < -piece.across.length() / 2);
}

std::vector<Part> mended(std::vector<Lobe> lobes, Point up) {
  std::stable_sort(lobes.begin(), lobes.end(), [](const Lobe& a, const Lobe& b) { return a.area() > b.area(); });
  std::vector<Part> parts, fingers;
  for (Lobe& lobe : lobes) {
    Part piece(std::move(lobe), up);
    const auto whole = std::find_if(parts.begin(), parts.end(), [&](const Part& part) { return is_piece_of(piece, part, up); });
    if (whole == parts.end()) {
      parts.push_back(std::move(piece));
      continue;
    }
    whole->lobe.cells.insert(whole->lobe.cells.end(), piece.lobe.cells.begin(), piece.lobe.cells.end());
    *whole = Part(std::move(whole->lobe), up);
  }
  for (Part& part : parts)
    for (Lobe& finger : parted_at_seams(std::move(part.lobe), up)) fingers.emplace_back(std::move(finger), up);
  return fingers;
}

// Smudged fingers that are pressed together show no seam. Then their width tells: against their neighbours', or any finger's.
std::vector<Part> divided(const std::vector<Part>& parts, Point up) {
  double usual = kFingerWidth;
  int flat = 0;
  for (const Part& part : parts)
    if (part.width < kWidestFlat && part.lobe.radius > kLeastTipRadius && part.lobe.straightness() < kMostStraightness)
      usual = std::max(usual, part.width), ++flat;
  const double widest = flat >= 2 ? kTwoWidths * usual : kWidestRolled;
  std::vector<Part> single;
  for (const Part& part : parts) {
    const double width = part.across.length();
    const bool is_rolled = width < kWidestRolled && archedness(part.lobe, up) > kOneArch;
    const int count = width > widest && !is_rolled ? int(std::lround(width / usual)) : 1;
    std::vector<Lobe> strips(count, Lobe{{}, part.lobe.side, part.lobe.radius});
    for (const FlowCell& cell : part.lobe.cells)
      strips[int(bounded<double>((cross(up, cell.at) - part.across.low) / width * count, 0, count - 1))].cells.push_back(cell);
    for (Lobe& strip : strips)
      if (!strip.cells.empty()) single.emplace_back(std::move(strip), up);
  }
  return single;
}

// A lower joint may follow a tip with no crease between them.
void cut_to_tip(Part& part, Point up) {
  const double length = std::max(kTipLength, kTipShape * part.width), base = part.base;
  if (part.along.length() <= kOverlong * length) return;
  auto& cells = part.lobe.cells;
  const auto is_below = [&](const FlowCell& cell) { return dot(cell.at, up) < part.along.high - length; };
  cells.erase(std::remove_if(cells.begin(), cells.end(), is_below), cells.end());
  part = Part(std::move(part.lobe), up);
  part.base = base;
}

// A print in the next row of a card lies behind another too, but it is as large and its ridges curl.
bool is_joint_of(const Part& part, const Part& tip) {
  if (tip.along.high <= part.along.high || !is_in_line(part, tip)) return false;
  if (part.lobe.area() > tip.lobe.area() && part.lobe.straightness() < kCurled) return false;
  const double behind = tip.base - part.along.high;
  return behind < kJointGap || (behind < kFingerLength && (part.lobe.straightness() > kJointStraightness ||
                                                           part.lobe.area() < kJointShare * tip.lobe.area()));
}

}  // namespace

Point heading(const std::vector<Lobe>& lobes) {
  double weight = 0;
  for (const Lobe& lobe : lobes) weight += lobe.area() / kFullVote;
  const auto likelihood = [&](Point up) {
    double sum = kUprightBias * dot(up, kUpright);
    for (const Lobe& lobe : lobes) {
      const bool is_flat = kLeastFlatRadius < lobe.radius && lobe.radius < kMostFlatRadius;
      const double shape = is_flat ? kShapeWeight * dot(lobe.elongation(), doubled(up)) : 0;
      sum += std::min(lobe.area() / kFullVote, 1.0) * (archedness(lobe, up) + shape);
    }
    return sum;
  };
  Point best = kUpright;
  double most = likelihood(best);
  for (int i = 1; i < kHeadings; ++i) {
    const double angle = 2 * M_PI * i / kHeadings;
    const Point up{std::sin(angle), -std::cos(angle)};
    if (const double own = likelihood(up); own > most) most = own, best = up;
  }
  const double curl = kCurlWeight * std::min(weight, 4.0) * dot(curl_offset(lobes), best);
  return most + curl >= likelihood(best * -1) ? best : best * -1;
}

std::vector<Lobe> fingertips(std::vector<Lobe> lobes, Point up) {
  std::vector<Part> parts = divided(mended(std::move(lobes), up), up);
  for (Part& part : parts) cut_to_tip(part, up);
  std::stable_sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) { return a.lobe.area() > b.lobe.area(); });
  if (parts.empty()) return {};
  const double least_area = std::max(kLeastShare * parts.front().lobe.area(), kLeastArea);
  const double least_width = std::clamp(kLeastWidth, kLeastWidthShare * parts.front().width, kLikeWidth * parts.front().width);
  const auto is_scrap = [&](const Part& part) {
    return part.lobe.area() < least_area || part.width < least_width || part.lobe.radius < kLeastTipRadius ||
           part.lobe.straightness() > kMostStraightness;
  };
  parts.erase(std::remove_if(parts.begin() + 1, parts.end(), is_scrap), parts.end());

  std::vector<const Part*> tips;
  for (const Part& part : parts)
    if (tips.size() < kMostFingers && std::none_of(parts.begin(), parts.end(), [&](const Part& tip) { return is_joint_of(part, tip); }))
      tips.push_back(&part);
  std::stable_sort(tips.begin(), tips.end(), [](const Part* a, const Part* b) { return a->middle < b->middle; });
  std::vector<Lobe> found;
  for (const Part* tip : tips) found.push_back(tip->lobe);
  return found;
}

}  // namespace edgefq
