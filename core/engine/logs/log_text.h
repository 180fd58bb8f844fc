#pragma once

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/formats/source.h"
#include "stepwatch/storage/location.h"

namespace stepwatch {

struct LogMark;

/// A console log of any size, to be read a page at a time as a terminal would have shown it. Every call waits for the
/// file. Not thread-safe.
class LogText {
public:
    static constexpr std::uint64_t end = std::numeric_limits<std::uint64_t>::max();

    struct Line {
        std::uint64_t offset = 0;
        std::string text;

        bool operator==(const Line&) const = default;
    };

    struct Page {
        std::vector<Line> lines;
        bool isFirst = true;
        bool isLast = true;
        std::optional<std::size_t> focus; ///< The line that was asked for; nothing for the end.

        bool operator==(const Page&) const = default;
    };

    /// It may be gzipped or rotated, or be W&B's record file.
    LogText(Location log, PatternsPtr patterns);

    /// A progress bar is its last drawing, and also the one at `offset`.
    Result<Page> pageAround(std::uint64_t offset);

    /// The step in the log that is nearest, and its line; nothing if the log names no steps. Where training went over
    /// it again that is the last time, or the first if `wantsFirstVisit`.
    Result<std::optional<std::pair<Step, std::uint64_t>>> find(Step step, bool wantsFirstVisit);

    /// The next place after `from`, or before it, that has `text` in any case of its ASCII letters. It wraps round.
    Result<std::optional<std::uint64_t>> find(const std::string& text, std::uint64_t from, bool backwards);

private:
    /// Returns its size.
    Result<std::uint64_t> look();
    Result<std::string> bytesAt(std::uint64_t offset, std::uint64_t length) const;
    Result<std::optional<std::uint64_t>> findBetween(const std::string& bytes, std::uint64_t from, std::uint64_t to,
                                                     bool backwards) const;

    Location m_log;
    PatternsPtr m_patterns;
    std::shared_ptr<const Storage> m_below;
    std::unique_ptr<Storage> m_file;
    Encoding m_encoding;
    std::shared_ptr<std::vector<LogMark>> m_marks;
    std::unique_ptr<Source> m_steps;
};

} // namespace stepwatch
