#pragma once

#include "stepwatch/model/media.h"
#include "stepwatch/model/media_content.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// Reads and decodes items of one kind, all but the pixels of a picture. There is a result for each, and an error names
/// the file, the place and the cause. It waits for files, and so is not for the window's thread.
///
/// A path that a log gives is followed only within its run, links included.
std::vector<Result<MediaContent>> readItems(const Storage& storage, MediaKind kind, std::span<const MediaItem> items);

/// The same from wherever their paths lead.
std::vector<Result<MediaContent>> readItems(MediaKind kind, std::span<const MediaItem> items);

} // namespace stepwatch
