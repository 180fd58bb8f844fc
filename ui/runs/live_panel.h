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

    /// Sets the control that gets the focus when the panel does. With a focus proxy, Tab would skip the controls before
    /// it.
    void setEntrance(QWidget* control) { m_entrance = control; }

    void focusInEvent(QFocusEvent* event) override;

    void changeEvent(QEvent* /*event*/) override { requestRefresh(); }

    /// Replaces a combo box's items, unless they are unchanged or the user is working in the box.
    static void offer(QComboBox* box, const std::vector<std::string>& items, const std::string& current);

    /// Like `offer`, and marks the derived metrics.
    void offerMetrics(QComboBox* box, const std::vector<std::string>& items, const std::string& current) const;

    RunStore& m_store;
    ViewState& m_view;

private:
    QWidget* m_entrance = nullptr;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
