#pragma once

#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

/// Aliases that would bring curves of the `shown` runs onto one chart, because their names differ only in spelling or
/// in a word for the split. Losses and other leading metrics come first.
///
/// Two names are never offered together if any of the `open` runs has both with different values, or if the person has
/// declined that. The name that stays is one that the view refers to, or else the one that most runs have.
std::vector<Alias> offeredAliases(std::span<const RunPtr> shown, std::span<const RunPtr> open,
                                  const ViewSettings& view);

} // namespace stepwatch
