#pragma once

#include "stepwatch/formats/media/json_content.h"
#include "stepwatch/formats/media/media_table.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// One key and value of a W&B record. The functions in this header throw protozero's exceptions.
struct WandbItem {
    std::string key;
    std::string_view json;

    static WandbItem read(std::string_view bytes);
};

/// A row of W&B's history, with its position in the file.
struct WandbRow {
    std::string_view bytes;
    const std::string& path;
    std::uint64_t offset = 0;
    Step step = 0;
    double time = notANumber;
};

/// Adds each value of the row that has a `_type`, as W&B's histograms and media do.
void addWandbMedia(const WandbRow& row, MediaTable& media);

/// Decodes a media item. `bytes` are the range that `item` refers to, with the fragment headers removed.
Result<ContentOrFile> contentOfWandbItems(MediaKind kind, const MediaItem& item, std::string_view bytes);

/// The names of the pieces that precede `piece` in its incremental table, oldest first. `listing` is that of the
/// piece's own folder. The log names those pieces only by their addresses on W&B's server.
std::vector<std::string> earlierTablePieces(const FileReference& piece, std::span<const FolderEntry> listing);

} // namespace stepwatch
