#pragma once

#include "stepwatch/base/types.h"

#include <string>
#include <vector>

namespace stepwatch {

/// A table that was found in a JSON document. It points into the document.
struct JsonTable {
    struct Cell {
        std::size_t column = 0;
        const Json* value = nullptr; ///< Never an object.
    };

    struct Row {
        Step index = 0; ///< The row's key, or its position.
        std::vector<Cell> cells = {};
    };

    std::string run;    ///< The keys above the table that name a training.
    std::string prefix; ///< The keys above the table that name a split or a metric.
    std::vector<std::string> columns = {};
    std::vector<Row> rows = {};
    /// The name of the column that the rows' keys stand for; empty if they only number the rows from 0.
    std::string indexName = {};
    bool isOfLists = false; ///< Each column was a plain list.
};

/// What a JSON document holds, apart from lists of text and the like.
struct JsonShapes {
    /// A member that is part of no table.
    struct Single {
        std::string run;
        std::string name;
        const Json* value = nullptr;
    };

    std::vector<JsonTable> tables;
    std::vector<Single> singles;

    /// Finds the tables in `document`, at any depth: lists of rows, columns side by side, objects keyed by step, and
    /// each orient of pandas' `to_json`. Columns without names are named after `stem`.
    static JsonShapes of(const Json& document, const std::string& stem);
};

} // namespace stepwatch
