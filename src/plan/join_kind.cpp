#include "plan/join_kind.h"

#include "base/error.h"

namespace trawl {
namespace {

// Which of a side's rows are output.
enum class Kept : uint8_t { None, Matched, Unmatched, All };

struct Traits {
  std::string_view name;
  Kept left;
  Kept right;
  std::optional<JoinKind> swapped;
};

Traits traits_of(JoinKind kind) {
  switch (kind) {
    case JoinKind::Inner:
      return {"Inner", Kept::Matched, Kept::Matched, JoinKind::Inner};
    case JoinKind::Left:
      return {"Left", Kept::All, Kept::Matched, JoinKind::Right};
    case JoinKind::Right:
      return {"Right", Kept::Matched, Kept::All, JoinKind::Left};
    case JoinKind::Full:
      return {"Full", Kept::All, Kept::All, JoinKind::Full};
    case JoinKind::Single:
      return {"Single", Kept::All, Kept::Matched, std::nullopt};
    case JoinKind::LeftSemi:
      return {"LeftSemi", Kept::Matched, Kept::None, JoinKind::RightSemi};
    case JoinKind::LeftAnti:
      return {"LeftAnti", Kept::Unmatched, Kept::None, JoinKind::RightAnti};
    case JoinKind::RightSemi:
      return {"RightSemi", Kept::None, Kept::Matched, JoinKind::LeftSemi};
    case JoinKind::RightAnti:
      return {"RightAnti", Kept::None, Kept::Unmatched, JoinKind::LeftAnti};
    case JoinKind::Mark:
      return {"Mark", Kept::All, Kept::None, std::nullopt};
    case JoinKind::NullAwareMark:
      return {"NullAwareMark", Kept::All, Kept::None, std::nullopt};
    case JoinKind::NullAwareAnti:
      return {"NullAwareAnti", Kept::Unmatched, Kept::None, std::nullopt};
  }
  unreachable();
}

Kept kept_rows(JoinKind kind, JoinSide side) {
  const Traits traits = traits_of(kind);
  return side == JoinSide::Left ? traits.left : traits.right;
}

}  // namespace

JoinSide opposite(JoinSide side) {
  return side == JoinSide::Left ? JoinSide::Right : JoinSide::Left;
}

bool outputs_side(JoinKind kind, JoinSide side) {
  return kept_rows(kind, side) != Kept::None;
}

bool outputs_pairs(JoinKind kind) {
  return outputs_side(kind, JoinSide::Left) && outputs_side(kind, JoinSide::Right);
}

bool preserves_unmatched(JoinKind kind, JoinSide side) {
  const Kept kept = kept_rows(kind, side);
  return kept == Kept::Unmatched || kept == Kept::All;
}

bool pads_side(JoinKind kind, JoinSide side) {
  return outputs_side(kind, side) && preserves_unmatched(kind, opposite(side));
}

bool has_mark(JoinKind kind) {
  return kind == JoinKind::Mark || kind == JoinKind::NullAwareMark;
}

bool is_null_aware(JoinKind kind) {
  return kind == JoinKind::NullAwareMark || kind == JoinKind::NullAwareAnti;
}

std::optional<JoinKind> swap_sides(JoinKind kind) {
  return traits_of(kind).swapped;
}

std::string_view to_string(JoinKind kind) {
  return traits_of(kind).name;
}

std::string_view to_string(JoinSide side) {
  return side == JoinSide::Left ? "left" : "right";
}

}  // namespace trawl
