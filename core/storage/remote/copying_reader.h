#pragma once

#include "stepwatch/storage/remote/copies.h"
#include "stepwatch/storage/remote/route.h"
#include "stepwatch/storage/remote/sftp_files.h"
#include "stepwatch/storage/remote/sightings.h"

namespace stepwatch {

/// Reads remote files by way of their copies, fetching only what those lack, and well ahead. Thread-safe.
///
/// SFTP has no checksums, so a file that has grown may also have been edited anywhere. A read is therefore answered
/// from the copy only with bytes that were fetched from the version which the file has now. Following a log still costs
/// only its new bytes, since its reader asks for no others.
class CopyingReader {
public:
    CopyingReader(const Route& route, const Copies& copies, Sightings& sightings)
        : m_route(route), m_copies(copies), m_sightings(sightings)
    {}

    /// `attributes` are those of a plain file, as last seen.
    Result<BytesRead> read(sftp::Session& session, const FileRange& range, sftp::Attributes attributes,
                           std::span<char> buffer) const;

    /// Fills in those of `answers` that are of no file yet, where it can.
    void readBatch(sftp::Session& session, std::span<const FileRange> ranges, std::span<FileBytes> answers) const;

private:
    /// Fetches into the copy what it lacks of `range`. Returns the file's attributes as they turned out, or nothing if
    /// the copy cannot be written.
    Result<std::optional<sftp::Attributes>> fetchInto(Copy& copy, sftp::Session& session, const FileRange& range,
                                                      const sftp::Attributes& expected) const;
    Result<BytesRead> readWithoutCopy(sftp::Session& session, const FileRange& range, const sftp::Attributes& expected,
                                      std::span<char> buffer) const;

    const Route& m_route;
    const Copies& m_copies;
    Sightings& m_sightings;
};

} // namespace stepwatch
