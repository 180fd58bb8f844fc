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

/// Reaches any run, metric or action of the menus by a few words of its name.
class CommandBox : public QLineEdit {
    Q_OBJECT

public:
    CommandBox(const Workbench& bench, QMenuBar* menus);

    /// Takes the keyboard, and gives it back when it is done.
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
