#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/engine/loaded_request.h"

#include <mutex>
#include <stop_token>

namespace stepwatch {

class Library;

/// The runs of a request, read once and then kept current, for a server that is asked different questions at once.
/// Thread-safe.
class ServedRuns {
public:
    /// The request has taken its workspace. Reading starts at once, on other threads.
    explicit ServedRuns(Request request);
    ~ServedRuns();

    const Request& request() const { return m_request; }

    /// The runs as they are now. `question` is a copy of `request()`, perhaps with more filters, globs and derived
    /// metrics. It waits a while for folders that are being read; if some still are, a problem says so.
    LoadedRequest current(Request question, const std::stop_token& stop) const;

private:
    Request m_request;
    std::vector<Location> m_roots;
    double m_openedAt = Clock::system().steady();

    mutable std::mutex m_mutex; ///< Guards the runs. The library is never called under it.
    RunSnapshots m_runs;

    std::unique_ptr<Library> m_library; ///< Last, so that its threads stop first.
};

} // namespace stepwatch
