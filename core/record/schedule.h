#pragma once

#include "stepwatch/base/types.h"

#include <optional>

namespace stepwatch {

/// Whether `step` is a multiple of `interval`; or, with `onCrossing`, the first step seen after one.
inline bool isDue(std::optional<Step> interval, Step step, std::optional<Step> previous, bool onCrossing)
{
    if (!interval)
        return false;
    return step % *interval == 0 || (onCrossing && previous && step / *interval > *previous / *interval);
}

} // namespace stepwatch
