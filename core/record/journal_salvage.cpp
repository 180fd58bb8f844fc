#include "stepwatch/record/journal_salvage.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/text/text.h"

#include <unordered_set>

#include <fcntl.h>

namespace stepwatch {
namespace {

/// Appends up to `length` bytes to `text`, and returns how many.
std::size_t readInto(std::string& text, int file, std::uint64_t offset, std::size_t length)
{
    const std::size_t before = text.size();
    text.resize(before + length);
    const ssize_t count = ::pread(file, text.data() + before, length, static_cast<off_t>(offset));
    text.resize(before + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return text.size() - before;
}

/// The header's time, to the microsecond, comes early and tells one launch from another.
std::string_view markOf(std::string_view header)
{
    return header.substr(0, 128);
}

bool opensWith(int file, std::string_view header)
{
    std::string start;
    readInto(start, file, 0, markOf(header).size());
    return start == markOf(header);
}

Descriptor openToRead(const std::string& path)
{
    return Descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

std::optional<SalvagedLines> copySyncedLines(int source, const JournalRemains& remains, int target)
{
    // In a truncated file, the unsynced lines appear earlier than they should.
    const std::vector<std::string_view> unsyncedLines = split(remains.unsynced, '\n');
    const std::unordered_set<std::string_view> toCome(unsyncedLines.begin(), unsyncedLines.end());
    SalvagedLines copied;
    std::string text;
    for (bool goesOn = true; goesOn;) {
        const std::uint64_t offset = copied.bytes + text.size();
        goesOn = readInto(text, source, offset, std::min(limits::mebibyte, remains.syncedBytes - offset)) > 0;
        std::size_t taken = 0;
        for (std::size_t end = text.find('\n'); goesOn && end != std::string::npos; end = text.find('\n', taken)) {
            goesOn = !toCome.contains(std::string_view(text).substr(taken, end - taken));
            if (goesOn) {
                taken = end + 1;
                ++copied.lines;
            }
        }
        if (writeFully(target, std::string_view(text).substr(0, taken)) < taken)
            return std::nullopt;
        text.erase(0, taken);
        copied.bytes += taken;
    }
    return copied;
}

} // namespace

std::optional<SalvagedLines> salvageJournal(const JournalRemains& remains, int target)
{
    const Descriptor copy = openToRead(remains.path);
    std::optional<SalvagedLines> saved = SalvagedLines();
    if (opensWith(remains.file, remains.header))
        saved = copySyncedLines(remains.file, remains, target);
    else if (opensWith(copy.get(), remains.header))
        saved = copySyncedLines(copy.get(), remains, target);
    if (!saved)
        return std::nullopt;
    std::string rest(remains.unsynced);
    if (saved->lines == 0 && remains.syncedBytes > 0) {
        rest.insert(0, remains.header);
        saved = SalvagedLines{remains.header.size(), 1};
    }
    return writeFully(target, rest) == rest.size() ? saved : std::nullopt;
}

bool mayBeCopyOfJournal(const std::string& path, std::string_view header)
{
    std::string start;
    readInto(start, openToRead(path).get(), 0, markOf(header).size());
    return header.starts_with(start);
}

} // namespace stepwatch
