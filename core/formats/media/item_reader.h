#pragma once

#include "stepwatch/model/media.h"
#include "stepwatch/model/media_content.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// Reads and decodes items of one kind, except for the pixels of pictures. Returns one result per item; an error names
/// the file, the place and the cause. It blocks on files, so do not call it on the window's thread.
///
/// A path given in a log is followed only if it stays inside its run, also after resolving links.
std::vector<Result<MediaContent>> readItems(const Storage& storage, MediaKind kind, std::span<const MediaItem> items);

/// Like the overload above, but finds the storage from each item's path.
std::vector<Result<MediaContent>> readItems(MediaKind kind, std::span<const MediaItem> items);

/// Reads the file `name` below a run's `folder`, under the same rule, unless it is larger than `limit`.
Result<std::string> readFileOfRun(const std::string& folder, const std::string& name, std::size_t limit);

} // namespace stepwatch
