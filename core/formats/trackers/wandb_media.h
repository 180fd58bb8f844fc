#pragma once

#include "stepwatch/formats/media/json_content.h"
#include "stepwatch/formats/media/media_table.h"

namespace stepwatch {

/// One key and value of a W&B record. These throw protozero's exceptions.
struct WandbItem {
    std::string key;
    std::string_view json;

    static WandbItem read(std::string_view bytes);
};

/// A row of history, and where it lies.
struct WandbRow {
    std::string_view bytes;
    const std::string& path;
    std::uint64_t offset = 0;
    Step step = 0;
    double time = notANumber;
};

/// Adds each value of the row that has a `_type`, as W&B's histograms and media do.
void addWandbMedia(const WandbRow& row, MediaTable& media);

/// `bytes` are those that the item names, without the headers of their fragments.
Result<ContentOrFile> contentOfWandbItems(MediaKind kind, const MediaItem& item, std::string_view bytes);

} // namespace stepwatch
