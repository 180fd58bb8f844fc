#pragma once

#include "stepwatch/formats/follow/gzip_reader.h"
#include "stepwatch/formats/source.h"

namespace stepwatch {

/// The log that `train.log.2.gz` or `train.log.2026-01-05` was rotated out of; empty for any other name.
std::string_view unrotatedName(std::string_view name);

std::string_view withoutGz(std::string_view name);

/// The file's name without `.gz` and without its extension: `slurm-7` for `logs/slurm-7.out.gz`.
std::string_view stemOf(std::string_view path);

/// Presents the parts of a rotated or gzipped file as one plain file at `path`, oldest first. Other paths pass through
/// to the underlying storage. `read` uses the sizes that the last `stat` found. Not thread-safe.
class JoinedFile : public Storage {
public:
    JoinedFile(const Storage& below, std::string path) : m_below(below), m_path(std::move(path)) {}

    void addPart(const std::string& path);

    /// Describes any damage in the gzipped parts, as far as they have been read.
    std::string damage() const;

    /// Adds the parts that are in the folder now: the file itself, gzipped or not, and its rotated predecessors.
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
        FileInfo info = {}; ///< Its size is the uncompressed size.
        std::unique_ptr<GzipReader> gzip = {};
    };

    const Storage& m_below;
    std::string m_path;
    mutable std::vector<Part> m_parts;
    mutable FileInfo m_info{.kind = FileKind::File};
};

/// The first `length` bytes of a log that may be gzipped, as text.
Result<std::string> startOfLog(const Storage& storage, const std::string& path, std::size_t length);

/// A source for one file that keeps reading it as a single file after it is gzipped or rotated.
class JoinedSource : public Source {
public:
    /// `firstPart` is the file that was found. `whole` is a source for the file's plain, unrotated name.
    JoinedSource(const Storage& storage, std::unique_ptr<Source> whole, const std::string& firstPart);

    void addPart(const std::string& path);

    bool hasParts() const { return m_joined != nullptr; }

    ReadReport read(const ReadContext& context) override;

    bool isAtRest() const override { return !m_joined && m_whole->isAtRest(); }

    Contents& contents() override { return m_whole->contents(); }

    bool save(StateArchive& archive) override { return !readError() && m_whole->save(archive); }

    void restore(StateArchive& archive) override { m_whole->restore(archive); }

    std::uint64_t exactVersion() const override { return m_whole->exactVersion(); }

private:
    const Storage& m_storage;
    std::unique_ptr<Source> m_whole;
    std::unique_ptr<JoinedFile> m_joined; ///< Null while the file is neither gzipped nor rotated.
};

} // namespace stepwatch
