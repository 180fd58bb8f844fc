#pragma once

#include "stepwatch/formats/follow/row_route.h"

#include <functional>

namespace stepwatch {

/// The fixed text around the numbers of a line, used to parse later lines that differ only in their numbers.
class RowShape {
public:
    RowShape(const RowRoute& route, std::string_view lineEnd);

    std::size_t slots() const { return m_texts.size() - 1; }

    std::size_t shortestLine() const { return m_shortestLine; }

    /// Parses the line at `at` if it has this shape, and returns its end; otherwise returns null. `end` must follow a
    /// line feed. The line's numbers are written to `numbers`, `stride` elements apart.
    const char* read(const char* at, const char* end, double* numbers, std::size_t stride) const;

private:
    std::vector<std::string> m_texts;
    std::size_t m_shortestLine = 0;
};

/// A fast path for tables, where nearly every line differs from the one before only in its numbers. It parses such
/// lines on all idle cores, and stores them a column at a time. The first and last few lines of each stretch are left
/// to the format's own parser, which therefore sees every change and ends in the state that it would have reached
/// alone.
class BulkRowParser {
public:
    struct Taken {
        std::size_t bytes = 0;
        std::size_t lines = 0;
    };

    using RouteOf = std::function<std::optional<RowRoute>(std::string_view line)>;
    using NameTest = std::function<bool(std::string_view)>;

    /// All lines passed to `takeAfter` must lie in `bytes`. `wantsWhole` may be null; see ReadContext.
    BulkRowParser(std::string_view bytes, RouteOf routeOf, const NameTest* wantsWhole);

    /// Call after parsing each line, passed with its line end. Returns how much of the following input it has stored.
    Taken takeAfter(std::string_view line)
    {
        if (m_linesToWait == 0)
            return attempt(line);
        --m_linesToWait;
        return {};
    }

private:
    /// The lines of one shape in a part of the bytes.
    struct Slice {
        std::string_view bytes;
        std::vector<std::string_view> lines = {};
        std::vector<std::size_t> breaks = {};   ///< For each line of another shape, how many of `lines` come before it.
        std::unique_ptr<double[]> numbers = {}; ///< In column-major order.
        std::size_t capacity = 0;

        std::span<const double> column(std::size_t slot) const { return {&numbers[slot * capacity], lines.size()}; }

        void parse(const RowShape& shape);
    };

    /// A range of consecutive lines of a slice.
    struct Part {
        const Slice* slice = nullptr;
        std::size_t from = 0;
        std::size_t count = 0;
        std::vector<Step> steps = {};
        std::vector<double> times = {};

        std::span<const double> column(std::size_t slot) const { return slice->column(slot).subspan(from, count); }
    };

    Taken attempt(std::string_view line);
    void parseFrom(std::string_view line, const RowRoute& route);
    std::vector<Part> stretchFrom(std::string_view line) const;
    static void keepThoseThatFollow(std::vector<Part>& parts, const RowRoute& route);
    Taken store(std::vector<Part> parts, const RowRoute& route) const;

    std::string_view m_bytes;
    RouteOf m_routeOf;
    const NameTest* m_wantsWhole;
    std::vector<Slice> m_slices;
    std::size_t m_slots = 0;
    std::size_t m_parses = 0;
    std::size_t m_misses = 0; ///< The number of consecutive attempts that stored nothing.
    std::size_t m_linesToWait = 0;
};

} // namespace stepwatch
