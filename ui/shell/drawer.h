#pragma once

#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace stepwatch::ui {

/// Tabs below the charts that take no space until one is clicked. A second click collapses them.
class Drawer : public QWidget {
    Q_OBJECT

public:
    Drawer();

    /// Adds a tab, whose text follows the page's window title.
    void addPage(QWidget* page);
    void togglePage(QWidget* page);
    /// The object name of the open page; empty while the drawer is closed.
    QString openPage() const;
    void showPage(const QString& name);

signals:
    void toggled();

private:
    void setOpen(bool open);

    QStackedWidget* m_pages;
    QTabBar* m_tabs;
};

} // namespace stepwatch::ui
