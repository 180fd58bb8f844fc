#pragma once

#include "stepwatch/workspace/kept_views.h"
#include "ui/models/run_store.h"

#include <QFileSystemWatcher>

namespace stepwatch::ui {

/// Keeps a view for each set of roots, and the notes, among the user's settings. See KeptViews.
class LastView : public QObject {
    Q_OBJECT

public:
    LastView(RunStore& store, ViewState& view);

    /// Opens `roots`, or with none those that were open last, as they were last seen. Saving starts here. A file that
    /// cannot be read is reported, and never written over.
    Result<void> restore(std::vector<std::string> roots);

    /// Saves now, and waits briefly for the save to finish. Call it when the window closes.
    void finish();

    static KeptViews keptViews();

signals:
    /// Emitted when the view or the notes cannot be saved, once for each new cause.
    void failed(const QString& message);

private:
    void startSaving();
    void save();
    void exchangeNotes();
    void followRoots();
    void report(const Result<void>& outcome, std::string& lastFailure);

    RunStore& m_store;
    ViewState& m_view;
    KeptViews m_kept;
    std::optional<Workspace> m_saved; ///< The view saved last. The present view belongs to its roots.
    bool m_isSwitching = false;
    std::string m_viewFailure;
    std::string m_notesFailure;
    QFileSystemWatcher m_watcher;
    Throttle m_saves;
    Throttle m_exchanges;
    Throttle m_switches;
};

} // namespace stepwatch::ui
