#include "stepwatch/storage/storage.h"

#include "stepwatch/base/limits.h"

#include <fmt/format.h>

namespace stepwatch {

std::vector<FileBytes> Storage::readBatch(std::span<const FileRange> ranges) const
{
    std::vector<FileBytes> answers;
    for (const FileRange& range : ranges) {
        std::string bytes(range.length, '\0');
        const BytesRead result = read(range.path, range.offset, bytes).value_or(BytesRead{});
        bytes.resize(result.count);
        answers.push_back({std::move(bytes), result.info});
    }
    return answers;
}

Result<bool> Storage::replaceIfUnchanged(const std::string& path, std::uint64_t /*version*/, std::string_view /*bytes*/)
{
    return failure(path + ": cannot write: it is read-only");
}

Result<FileBytes> readWholeFile(const Storage& storage, const std::string& path, std::size_t limit)
{
    storage.expectRewrites(path);
    FileBytes file{std::string(4 * limits::kibibyte, '\0'), {}};
    while (true) {
        const auto read = storage.read(path, 0, file.bytes);
        if (!read)
            return failure(read.error().prefixed("cannot read: "));
        file.info = read->info;
        if (file.info.kind == FileKind::Folder)
            return failure("cannot read: it is a folder");
        if (file.info.size > limit) {
            const bool isSmall = limit < limits::mebibyte;
            return failure(fmt::format("larger than {} {}, which is the limit for this kind of file",
                                       limit / (isSmall ? limits::kibibyte : limits::mebibyte),
                                       isSmall ? "KiB" : "MiB"));
        }
        if (file.info.size <= file.bytes.size()) {
            file.bytes.resize(read->count);
            return file;
        }
        file.bytes.resize(file.info.size + 4 * limits::kibibyte);
    }
}

} // namespace stepwatch
