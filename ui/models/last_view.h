#pragma once

#include "ui/models/run_store.h"

namespace stepwatch::ui {

/// Keeps the view from one start to the next, as a workspace among the user's settings.
class LastView : public QObject {
    Q_OBJECT

public:
    LastView(RunStore& store, ViewState& view) : m_store(store), m_view(view), m_saves(5000, [this] { save(); }) {}

    /// Brings back the colours and ticks; and the whole view if `roots` is empty or is what was open last.
    /// Saving starts here, and never does if the stored view cannot be read.
    Result<void> restore(std::vector<std::string> roots);

    void save();

    static std::string path();

private:
    RunStore& m_store;
    ViewState& m_view;
    std::optional<Workspace> m_saved;
    Throttle m_saves;
};

} // namespace stepwatch::ui
