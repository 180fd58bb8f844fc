#pragma once

#include <QAction>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace stepwatch::ui {

/// Tabs below the charts that take no space until one is clicked. A second click collapses them.
///
/// The drawer must be the second of two widgets in a splitter. It fills the window by hiding the first.
class Drawer : public QWidget {
    Q_OBJECT

public:
    Drawer();

    /// Adds a tab, whose text follows the page's window title. Its tool tip is the page's accessible description.
    void addPage(QWidget* page);
    void togglePage(QWidget* page);
    /// The object name of the open page; empty while the drawer is closed.
    QString openPage() const;
    void showPage(const QString& name);

    /// A checkable action that lets the open page fill the window. It opens the drawer if that is closed.
    QAction* fillAction() const { return m_fill; }

    /// Brings back the charts and the panels beside them, if the drawer fills the window.
    void stopFilling() { m_fill->setChecked(false); }

signals:
    void toggled();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void setOpen(bool open);
    void setFilling(bool fills);

    QStackedWidget* m_pages;
    QTabBar* m_tabs;
    QAction* m_fill;
    QList<int> m_sizesBeforeFilling;
};

} // namespace stepwatch::ui
