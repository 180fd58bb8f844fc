#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// Tells a checkpoint named `step100` or `iter_0` from a run with such a name, such as a stage of a pipeline.
///
/// A checkpoint may hold thousands of shards. So a folder that is clearly marked as one is never listed, and any other
/// is listed only when it has changed.
class CheckpointFolders {
public:
    explicit CheckpointFolders(const Storage& storage) : m_storage(storage) {}

    bool isCheckpoint(const std::string& path);

private:
    struct Verdict {
        std::uint64_t version = 0;
        bool isCheckpoint = true;
    };

    bool inspect(const std::string& path) const;

    const Storage& m_storage;
    TextMap<Verdict> m_verdicts;
};

} // namespace stepwatch
