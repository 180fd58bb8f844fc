#pragma once

#include "ui/models/run_store.h"

#include <QWidget>

namespace stepwatch::ui {

/// Lists what could not be read, and why. Its window title shows the count.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    explicit ProblemsPanel(RunStore& store);

signals:
    /// The user wants to write a pattern for this log.
    void teachRequested(const std::string& path);
};

} // namespace stepwatch::ui
