#pragma once

#include "ui/models/run_store.h"

#include <QStatusBar>

namespace stepwatch::ui {

/// Shows totals, a button that opens the sources' problems, and the progress of loading with a button that cancels it.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    StatusBar(RunStore& store, ViewState& view);

private:
    std::unique_ptr<Throttle> m_refresh;
};

} // namespace stepwatch::ui
