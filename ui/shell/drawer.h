#pragma once

#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace stepwatch::ui {

/// Tabs below the charts that take no room until one is clicked. A second click puts them away.
class Drawer : public QWidget {
    Q_OBJECT

public:
    Drawer();

    /// The tab shows the page's window title, and follows it.
    void addPage(QWidget* page);
    void togglePage(QWidget* page);
    /// Pages go by their object names here. Empty while it is shut.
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
