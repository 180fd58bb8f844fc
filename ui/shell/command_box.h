#pragma once

#include "stepwatch/engine/name_search.h"
#include "ui/shell/workbench.h"

#include <QLineEdit>
#include <QPointer>

#include <functional>

class QMenu;
class QMenuBar;

namespace stepwatch::ui {

class OfferList;

/// A search box that finds any run, metric or menu action by a few words of its name.
class CommandBox : public QLineEdit {
    Q_OBJECT

public:
    CommandBox(const Workbench& bench, QMenuBar* menus);

    /// Takes the keyboard focus, and returns it to the previous widget when the search ends.
    void begin();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Entry {
        std::string name;
        QString remark;
        QIcon icon;
        std::function<void()> run;
    };

    void gatherEntries();
    void addActionsOf(QMenu& menu, const QString& prefix);
    void showRun(const std::string& id) const;
    void showMetric(const std::string& name) const;
    void offer();
    void take(int row);
    void finish();

    const Workbench& m_bench;
    QMenuBar* m_menus;
    std::vector<Entry> m_entries; ///< Empty between searches.
    NameSearch m_search;
    std::vector<std::size_t> m_offered;
    OfferList* m_offers;
    QPointer<QWidget> m_formerFocus;
};

} // namespace stepwatch::ui
