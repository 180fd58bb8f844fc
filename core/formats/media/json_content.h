#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/model/media_content.h"

#include <variant>

namespace stepwatch {

/// From lists of edges and counts. An error says what is wrong with them.
Result<MediaContent> histogramContent(std::vector<double> edges, std::vector<double> counts);
Result<MediaContent> histogramContentIn(const Json& edges, const Json& counts);

/// From a list of names and a list of rows. Its bytes are `{"columns": …, "data": …}`, as W&B and MLflow save a table.
Result<MediaContent> tableContent(const Json& columns, const Json& rows);

MediaContent textContent(std::string_view text);

/// The bytes of the file that holds an item by itself.
std::string fileBytesOf(const MediaContent& content);

/// What a log has in place of an item that lies in a file of its own.
struct FileReference {
    std::string folder; ///< The file must lie below it.
    std::string name;
    std::string caption = {};
};

using ContentOrFile = std::variant<MediaContent, FileReference>;

} // namespace stepwatch
