#pragma once

#include "stepwatch/record/save_folder_writer.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/manual_clock.h"

#include <csignal>

#include <sys/resource.h>

namespace stepwatch::testing {

/// One start of a trainer, on a clock that moves a second a step.
struct Launch {
    explicit Launch(const std::string& folder, MetricSaverOptions metrics = {}, bool continuesOlmoSaver = false)
    {
        metrics.rank = 0;
        const auto keep = [this](const std::string& warning) { warnings.push_back(warning); };
        writer = SaveFolderWriter::create(
                     folder, {.metrics = metrics, .onWarning = keep, .continuesOlmoSaver = continuesOlmoSaver}, clock)
                     .value();
        while (!writer->claimFolder())
            clock.advance(0.5);
    }

    void train(Step first, Step last, int loss = 1)
    {
        for (Step step = first; step <= last; ++step) {
            clock.advance(1);
            writer->log(step, {{"loss", loss}}, clock.wall());
            writer->tick();
        }
    }

    ManualClock clock;
    std::vector<std::string> warnings;
    std::unique_ptr<SaveFolderWriter> writer;
};

/// Writes past `bytes` fail while it lives, as on a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : m_handler(std::signal(SIGXFSZ, SIG_IGN))
    {
        ::getrlimit(RLIMIT_FSIZE, &m_before);
        const rlimit limit{bytes, m_before.rlim_max};
        ::setrlimit(RLIMIT_FSIZE, &limit);
    }

    ~FileSizeLimit()
    {
        ::setrlimit(RLIMIT_FSIZE, &m_before);
        std::signal(SIGXFSZ, m_handler);
    }

private:
    void (*m_handler)(int);
    rlimit m_before{};
};

inline const std::string firstJournal = ".stepwatch/launch-1.jsonl";

} // namespace stepwatch::testing
