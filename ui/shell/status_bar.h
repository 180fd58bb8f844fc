#pragma once

#include "ui/models/run_store.h"

#include <QStatusBar>

namespace stepwatch::ui {

/// Shows totals, and the progress of loading with a button that cancels it.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(RunStore& store);

private:
    std::unique_ptr<Throttle> m_refresh;
};

} // namespace stepwatch::ui
