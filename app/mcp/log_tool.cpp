#include "app/mcp/tool_result.h"
#include "app/mcp/tools.h"
#include "stepwatch/engine/logs/log_text.h"
#include "stepwatch/engine/logs/run_logs.h"
#include "stepwatch/engine/name_globs.h"

#include <fmt/format.h>

#include <deque>

namespace stepwatch::mcp {
namespace {

constexpr std::size_t logBytes = Reply::mostDataBytes * 3 / 4;
constexpr std::size_t mostLineBytes = 1000;

/// Collects lines as `[offset, text]`, up to a count and a size.
class LogLines {
public:
    explicit LogLines(std::size_t most) : m_most(most) {}

    /// Returns false, and adds nothing, once there is no more room.
    bool add(const LogText::Line& line, bool atFront)
    {
        std::size_t length = std::min(line.text.size(), mostLineBytes);
        while (length > 0 && isUtf8Continuation(line.text[length]))
            --length;
        const bool isCut = length < line.text.size();
        Json item{line.offset, line.text.substr(0, length) + (isCut ? "…" : "")};
        m_bytes += sizeInReply(item) + 2;
        if (m_lines.size() == m_most || m_bytes > logBytes)
            return false;
        m_cut += isCut ? 1 : 0;
        m_lines.insert(atFront ? m_lines.begin() : m_lines.end(), std::move(item));
        return true;
    }

    void addTo(Reply& reply) const
    {
        reply.data["lines"] = m_lines;
        if (m_cut > 0)
            reply.leftOut.push_back(
                fmt::format("the end of {} of over {} bytes", counted(m_cut, "line"), mostLineBytes));
    }

private:
    std::size_t m_most;
    std::deque<Json> m_lines;
    std::size_t m_bytes = 0;
    std::size_t m_cut = 0;
};

Result<void> addLinesAround(LogText& log, std::uint64_t offset, LogLines& lines, Reply& reply)
{
    const Result<LogText::Page> page = log.pageAround(offset);
    if (!page)
        return failure(page.error());
    const std::vector<LogText::Line>& all = page->lines;
    const std::size_t focus = page->focus.value_or(all.size());
    std::size_t first = focus;
    std::size_t end = focus;
    while (first > 0 || end < all.size()) {
        const bool goesBack = end == all.size() || (first > 0 && focus - first < end - focus);
        if (!lines.add(all[goesBack ? first - 1 : end], goesBack))
            break;
        if (goesBack)
            --first;
        else
            ++end;
    }
    if (first < end && (first > 0 || !page->isFirst))
        reply.leftOut.push_back(fmt::format("the lines before offset {}", all[first].offset));
    if (first < end && (end < all.size() || !page->isLast))
        reply.leftOut.push_back(fmt::format("the lines after offset {}", all[end - 1].offset));
    return {};
}

Result<void> addMatchingLines(LogText& log, const std::string& text, std::uint64_t start, LogLines& lines, Reply& reply)
{
    constexpr int mostTries = 1000;
    std::optional<std::uint64_t> lastLine;
    for (int tries = 0; tries < mostTries; ++tries) {
        // A search starts after the offset that it is given, and wraps around.
        const auto found = log.find(text, start == 0 ? LogText::end : start - 1, false);
        if (!found || !*found || **found < start)
            return found.map([](const auto&) {});
        const Result<LogText::Page> page = log.pageAround(**found);
        if (!page || !page->focus)
            return page.map([](const auto&) {});
        // The file is searched as it is, so a match inside a secret would let a client guess it letter by letter.
        const LogText::Line& line = page->lines[*page->focus];
        if (line.offset != lastLine && contains(lowerCase(line.text), lowerCase(text))) {
            if (!lines.add(line, false))
                break;
            lastLine = line.offset;
        }
        start = std::max(**found + 1, *page->focus + 1 < page->lines.size() ? page->lines[*page->focus + 1].offset : 0);
    }
    reply.leftOut.push_back(fmt::format("later matches; pass offset={} for more", start));
    return {};
}

Result<Reply> readLog(const LoadedRequest& input, const Arguments& arguments)
{
    const Run& run = *input.runs.front();
    const Location folder = Location::named(run.folder);
    const std::vector<std::string> paths = findLogs(*folder.forOneOffReads(), run);
    if (paths.empty())
        return failure(run.name + " has no log; `stepwatch run -- COMMAND` keeps a trainer's output");
    const std::vector<std::string> names = transformed(paths, [&](std::string_view path) {
        skipPrefix(path, run.folder + "/");
        return std::string(path);
    });
    const std::string file = arguments.text("file").empty() ? names.front() : arguments.text("file");
    const auto chosen = std::ranges::find(names, file);
    if (chosen == names.end())
        return failure("file: '" + excerpt(file) + "' is not a log of this run; choose from " + firstFew(names));
    LogText log(folder.at(paths[chosen - names.begin()]),
                LinePatterns::compile(input.requested->request().allReadingRules().patterns).value());

    Reply reply{{{"run", run.name}, {"file", file}}};
    std::optional<std::uint64_t> offset = arguments.integer("offset");
    if (const std::optional<Step> step = arguments.integer("step")) {
        if (offset)
            return failure("give step or offset, but not both");
        const auto found = log.find(*step, false);
        if (!found || !*found)
            return failure(file + ": " + (found ? "its lines name no steps; use search" : found.error().message));
        reply.data["nearest_step"] = (*found)->first;
        offset = (*found)->second;
    }
    LogLines lines(arguments.integer("lines").value_or(40));
    const std::string search = arguments.text("search");
    const Result<void> read = search.empty() ? addLinesAround(log, offset.value_or(LogText::end), lines, reply)
                                             : addMatchingLines(log, search, offset.value_or(0), lines, reply);
    if (!read)
        return failure(read.error().prefixed(file + ": "));
    lines.addTo(reply);
    if (names.size() > 1)
        reply.data["files"] = names;
    return reply;
}

} // namespace

Tool readLogTool(const ServedRuns& runs)
{
    using enum Parameter::Type;
    return {"read_log",
            "Lines of a run's console output as [offset, text], with secrets redacted: its end, the lines around a "
            "step or an offset, or those that hold a text.",
            {runParameter(),
             {"file", Text, "One of the `files` of an earlier reply. By default the likeliest log."},
             {"step", Integer, "Read around the line of this step."},
             {"offset", Integer, "Read around this byte, or search from it on.", false, {{0, Step(1) << 53}}},
             {"search", Text, "Give the lines that hold this text, in any case."},
             {"lines", Integer, "How many lines. By default 40.", false, {{1, 400}}}},
            withRuns(runs, readLog)};
}

} // namespace stepwatch::mcp
