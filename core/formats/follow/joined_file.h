#pragma once

#include "stepwatch/formats/follow/gzip_reader.h"
#include "stepwatch/formats/source.h"

namespace stepwatch {

/// The log that `train.log.2.gz` or `train.log.2026-01-05` was rotated out of; empty for any other name.
std::string_view unrotatedName(std::string_view name);

std::string_view withoutGz(std::string_view name);

/// Shows the parts of a rotated or gzipped file as one plain file at `path`, oldest first. Every other path is as it is
/// in the storage below. `read` goes by the sizes that the last `stat` found. For one thread at a time.
class JoinedFile : public Storage {
public:
    JoinedFile(const Storage& below, std::string path) : m_below(below), m_path(std::move(path)) {}

    void addPart(const std::string& path);

    /// Of gzipped parts, as far as they have been read.
    std::string damage() const;

    /// Adds the parts that lie in its folder now: itself, gzipped or not, and what was rotated out of it.
    void findParts();

    Result<std::vector<FolderEntry>> list(const std::string& folder, const NameTest& isOfNoInterest) const override
    {
        return m_below.list(folder, isOfNoInterest);
    }

    Result<FileInfo> stat(const std::string& path) const override;
    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override;

    std::string resolve(const std::string& path) const override { return m_below.resolve(path); }

private:
    struct Part {
        std::string path;
        FileInfo info = {}; ///< With the unzipped size.
        std::unique_ptr<GzipReader> gzip = {};
    };

    const Storage& m_below;
    std::string m_path;
    mutable std::vector<Part> m_parts;
    mutable FileInfo m_info{.kind = FileKind::File};
};

/// The first `length` bytes of a log that may be gzipped, as text.
Result<std::string> startOfLog(const Storage& storage, const std::string& path, std::size_t length);

/// A source of one file, which goes on reading that file as a whole when it is gzipped or rotated.
class JoinedSource : public Source {
public:
    /// `firstPart` is the file that was found, and `whole` follows the name that it has when plain and unrotated.
    JoinedSource(const Storage& storage, std::unique_ptr<Source> whole, const std::string& firstPart);

    void addPart(const std::string& path);

    bool hasParts() const { return m_joined != nullptr; }

    ReadReport read(const ReadContext& context) override;

    bool isAtRest() const override { return !m_joined && m_whole->isAtRest(); }

    Contents& contents() override { return m_whole->contents(); }

    bool save(StateArchive& archive) override { return !trouble() && m_whole->save(archive); }

    void restore(StateArchive& archive) override { m_whole->restore(archive); }

    std::uint64_t exactVersion() const override { return m_whole->exactVersion(); }

private:
    const Storage& m_storage;
    std::unique_ptr<Source> m_whole;
    std::unique_ptr<JoinedFile> m_joined; ///< Null while it is one plain file.
};

} // namespace stepwatch
