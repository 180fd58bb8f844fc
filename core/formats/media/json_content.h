#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/model/media_content.h"

#include <variant>

namespace stepwatch {

/// These build a histogram from lists of edges and counts. An error says what is wrong with the lists.
Result<MediaContent> histogramContent(std::vector<double> edges, std::vector<double> counts);
Result<MediaContent> histogramContentIn(const Json& edges, const Json& counts);

/// Builds a table from lists of names and of rows. Its bytes are `{"columns": …, "data": …}`, as W&B and MLflow save
/// it.
Result<MediaContent> tableContent(const Json& columns, const Json& rows);

MediaContent textContent(std::string_view text);

/// The bytes to write when an item is saved as a file of its own.
std::string fileBytesOf(const MediaContent& content);

/// A log's reference to an item that is stored in a separate file.
struct FileReference {
    std::string folder; ///< The referenced file must be inside this folder.
    std::string name;
    std::string caption = {};
    /// For an incremental table of W&B, whose file has only its newest rows: how many pieces came before.
    std::size_t earlierPieces = 0;
};

using ContentOrFile = std::variant<MediaContent, FileReference>;

} // namespace stepwatch
