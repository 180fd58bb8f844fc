#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/record/machine/readings.h"

#include <cstdint>

namespace stepwatch::machine {

/// Appends one node's samples to a new table in `.stepwatch/system/`. docs/machines.md describes the format.
///
/// A failure costs samples and is not reported, since the recorder reports a disk that fails.
class SampleFile {
public:
    SampleFile(std::string saveFolder, int node, std::string host, double interval);

    void append(double time, const Readings& readings);

    std::size_t size() const { return m_size; }

private:
    bool create(double time);
    bool writeWaiting();

    std::string m_saveFolder;
    int m_node;
    std::string m_host;
    double m_interval;
    Descriptor m_file;
    std::string m_path;
    std::size_t m_size = 0;
    std::vector<std::string> m_columns;
    std::map<std::string, std::string> m_labels;
    std::string m_waiting; ///< What the disk did not take of the last sample.
};

/// Gives a node or a GPU its number in one launch: `preferred`, or the next one that no other `owner` has. `kind` is
/// `node` or `gpu`. The same owner gets the same number again, also in another process.
int claimNumber(const std::string& saveFolder, std::int64_t launch, std::string_view kind, const std::string& owner,
                int preferred);

} // namespace stepwatch::machine
