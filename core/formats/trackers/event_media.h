#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/media.h"
#include "stepwatch/model/media_content.h"

namespace stepwatch {

/// The values of TensorBoard's summaries that are no scalars. These throw protozero's exceptions.

/// Nothing for a plugin that has no card.
std::optional<MediaKind> kindOfPlugin(std::string_view plugin);

/// What to call a value of such a plugin.
std::string unshownNounOfPlugin(std::string_view plugin);

/// A tensor of pictures or of sounds holds any number.
std::size_t itemsInTensor(MediaKind kind, std::string_view tensor);

/// `value` is a Summary.Value, in the old encoding or as a tensor.
Result<MediaContent> contentOfEventValue(MediaKind kind, std::string_view value, std::size_t part);

} // namespace stepwatch
