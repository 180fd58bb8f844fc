#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/formats/media/media_table.h"
#include "stepwatch/model/media_content.h"

namespace stepwatch {

/// Adds a table for each evaluation of disco's file that has samples.
void addDiscoSamples(const Json& document, const std::string& path, MediaTable& media);

/// The texts of one evaluation, with their three log scores and their tokens.
Result<MediaContent> discoSamplesOf(const Json& document, const MediaItem& item);

} // namespace stepwatch
