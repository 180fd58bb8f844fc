#pragma once

#include "ui/common/list_view.h"
#include "ui/models/run_store.h"

namespace stepwatch::ui {

/// What could not be read, and why. Its window title carries the count.
class ProblemsPanel : public ListView {
    Q_OBJECT

public:
    explicit ProblemsPanel(RunStore& store);
};

} // namespace stepwatch::ui
