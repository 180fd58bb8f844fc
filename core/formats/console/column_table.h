#pragma once

#include "stepwatch/formats/console/console_line.h"

#include <string>

namespace stepwatch {

/// Parses columns of numbers under a header, as Ultralytics, fastai and skorch print them. The first column is the
/// epoch, the step, or Ultralytics' `Class`, of which only the row `all` is read.
class ColumnTable {
public:
    /// Returns whether `text` is a header or a row. A row is stored in `line`, whose names are valid until the next
    /// header.
    bool read(std::string_view text, ConsoleLine& line);

private:
    bool readHeader(std::string_view text);
    bool readRow(std::string_view text, ConsoleLine& line) const;

    std::vector<std::string> m_counted;
    std::vector<std::string> m_byClass;
};

} // namespace stepwatch
