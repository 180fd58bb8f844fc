#pragma once

#include "stepwatch/engine/pipeline.h"

#include <QObject>

namespace stepwatch::ui {

/// Passes runs through a RunShaper. While there are derived metrics or alerts that is done on another thread, one
/// batch at a time, and moments that arrive meanwhile replace each other.
class RunShaping : public QObject {
    Q_OBJECT

public:
    void take(const RunMoments& moments);
    void setAdditions(RunAdditions additions);

    bool isUpToDate() const { return !m_isBusy; }

    /// See RunShaper::Outcome.
    const std::map<std::string, std::string>& faults() const { return m_faults; }

    const std::map<std::string, std::string>& alertFaults() const { return m_alertFaults; }

signals:
    void shaped(const stepwatch::RunMoments& moments);
    void alertFired(const stepwatch::RunPtr& run, const stepwatch::Incident& alert);

private:
    void start();
    void finish(const Result<RunShaper::Outcome>& outcome);

    std::shared_ptr<RunShaper> m_shaper = std::make_shared<RunShaper>(); ///< The job's, while there is one.
    RunMoments m_waiting;
    RunAdditions m_additions;
    std::map<std::string, std::string> m_faults;
    std::map<std::string, std::string> m_alertFaults;
    bool m_isOutdated = false;
    bool m_isBusy = false;
};

} // namespace stepwatch::ui
