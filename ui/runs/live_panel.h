#pragma once

#include "ui/models/run_store.h"

#include <QComboBox>
#include <QWidget>

namespace stepwatch::ui {

/// A panel that follows the runs and the view, but costs nothing while it is out of sight.
class LivePanel : public QWidget {
public:
    LivePanel(const QString& title, RunStore& store, ViewState& view);

protected:
    virtual void refresh() = 0;

    void requestRefresh() { m_refresh.request(); }

    void showEvent(QShowEvent* /*event*/) override { refresh(); }

    /// The control that takes the keyboard when the panel is given it. Tab would skip all before a focus proxy.
    void setEntrance(QWidget* control) { m_entrance = control; }

    void focusInEvent(QFocusEvent* event) override;

    void changeEvent(QEvent* /*event*/) override { requestRefresh(); }

    /// Replaces a box's items, unless they are the same or the user is in it.
    static void offer(QComboBox* box, const std::vector<std::string>& items, const std::string& current);

    /// The same, with a mark on those that are derived.
    void offerMetrics(QComboBox* box, const std::vector<std::string>& items, const std::string& current) const;

    RunStore& m_store;
    ViewState& m_view;

private:
    QWidget* m_entrance = nullptr;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
