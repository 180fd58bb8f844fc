#pragma once

#include "stepwatch/formats/format.h"
#include "tests/support/files.h"

#include <QString>

namespace stepwatch::testing {

/// Points as `acc 1:0.5; loss 1:3 2:2 (2:9 3:8)`, with abandoned branches in brackets and ` | ` between runs.
QString describePoints(Contents& contents);

/// One file on disk, and the source that reads it.
class FollowedFile {
public:
    /// Writes the file and offers it to the formats, as if it had been found in a folder. Reads nothing yet.
    /// A name under `metrics/` gets the `meta.yaml` that makes it MLflow's.
    FollowedFile(std::string name, std::string_view bytes, std::shared_ptr<const LinePatterns> patterns = {},
                 ReadingChoice choice = {});

    /// Empty if no format took the file.
    QString format() const;

    void rewrite(std::string_view bytes) const;

    void append(std::string_view bytes) const { folder.append(m_name, bytes); }

    /// Reads as a watcher would after `seconds` more have passed, and describes the points.
    QString read(double seconds = 0);
    void catchUp();

    /// Puts a new source in this one's place, as a later process would have it from the cache, if it can be kept.
    /// `whole` is what the file is recognised by.
    void reopen(std::string_view whole);

    /// One a line.
    QString problems();

    /// The counts of all its runs that are not zero, as `7 numbers: 4 on curves, 1 superseded, 2 repeated`.
    QString ledger();

    Contents& contents() { return m_recognised.source->contents(); }

    ScratchFolder folder;

private:
    std::string m_name;
    Recognised m_recognised;
    std::shared_ptr<const LinePatterns> m_patterns;
    ReadingChoice m_choice;
    std::shared_ptr<ColumnFile> m_columns;
    double m_now = 0;
};

/// Checks that a file cut off at any byte yields no point that the whole lacks, and that reading on from there, byte
/// by byte through the cache, or in seeded random pieces gives what reading it at once does. The ledger must be the
/// same too. Returns the first fault, or nothing. Where
/// a later row changes what the earlier ones mean, `pointsAreFinal` is false, and only the end result counts.
QString cuttingFault(const std::string& name, std::string_view bytes, bool pointsAreFinal = true,
                     const std::shared_ptr<const LinePatterns>& patterns = {});

} // namespace stepwatch::testing
