#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/media.h"
#include "stepwatch/model/media_content.h"

namespace stepwatch {

/// Decodes the non-scalar values of TensorBoard's summaries. These functions throw protozero's exceptions.

/// The kind of media that a plugin logs; nullopt if no card can show it.
std::optional<MediaKind> kindOfPlugin(std::string_view plugin);

/// The noun that messages use for a value of a plugin that no card can show.
std::string unshownNounOfPlugin(std::string_view plugin);

/// The number of items in a tensor. A tensor of pictures or of sounds may hold several.
std::size_t itemsInTensor(MediaKind kind, std::string_view tensor);

/// `value` is a Summary.Value, in the old encoding or as a tensor.
Result<MediaContent> contentOfEventValue(MediaKind kind, std::string_view value, std::size_t part);

} // namespace stepwatch
