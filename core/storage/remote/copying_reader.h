#pragma once

#include "stepwatch/storage/remote/copies.h"
#include "stepwatch/storage/remote/route.h"
#include "stepwatch/storage/remote/sftp_files.h"
#include "stepwatch/storage/remote/stat_cache.h"

namespace stepwatch {

/// Reads remote files through their cached copies, fetching only what those lack, with read-ahead. Thread-safe.
///
/// SFTP has no checksums, so a file that has grown may also have been edited anywhere. A read is therefore answered
/// from the copy only with bytes that were fetched from the file's present version. Following a log still costs only
/// its new bytes, since its reader asks for no others.
class CopyingReader {
public:
    CopyingReader(const Route& route, const Copies& copies, StatCache& statCache)
        : m_route(route), m_copies(copies), m_statCache(statCache)
    {}

    /// Reads a range of a regular file. `attributes` are the file's, as last seen.
    Result<BytesRead> read(sftp::Session& session, const FileRange& range, sftp::Attributes attributes,
                           std::span<char> buffer) const;

    /// Fills in the entries of `answers` that are still unanswered, where it can.
    void readBatch(sftp::Session& session, std::span<const FileRange> ranges, std::span<FileBytes> answers) const;

private:
    /// Fetches the part of `range` that the copy lacks. Returns the file's actual attributes, or nullopt if the copy
    /// cannot be written.
    Result<std::optional<sftp::Attributes>> fetchInto(Copy& copy, sftp::Session& session, const FileRange& range,
                                                      const sftp::Attributes& expected) const;
    Result<BytesRead> readWithoutCopy(sftp::Session& session, const FileRange& range, const sftp::Attributes& expected,
                                      std::span<char> buffer) const;

    const Route& m_route;
    const Copies& m_copies;
    StatCache& m_statCache;
};

} // namespace stepwatch
