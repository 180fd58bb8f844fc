#pragma once

#include <QBoxLayout>
#include <QDialog>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSplitter>

#include <initializer_list>
#include <variant>

/// Shorthand for building panels. Each control's object name is its accessible name.
namespace stepwatch::ui {

template <typename Widget>
Widget* named(Widget* widget, const QString& name)
{
    widget->setObjectName(name);
    widget->setAccessibleName(name);
    return widget;
}

QLineEdit* textField(const QString& name, const QString& placeholder);

inline QLineEdit* searchField(const QString& name, const QString& placeholder)
{
    QLineEdit* const field = textField(name, placeholder);
    field->setClearButtonEnabled(true);
    return field;
}

/// A search field whose text is part of the view, so that Ctrl+Z in it undoes view edits.
QLineEdit* viewFilterField(const QString& name, const QString& placeholder);

/// A text field for a list with one item per line, `lines` lines high.
QPlainTextEdit* linesField(const QString& name, const QString& placeholder, int lines);

/// The lines that are not blank, trimmed.
std::vector<std::string> linesOf(const QPlainTextEdit* field);

/// A read-only text box in a fixed-width font.
QPlainTextEdit* codeView(const QString& name, int lines);

void setTextColour(QWidget* widget, const QColor& colour);

/// Shows a save dialog, and returns the path; empty if cancelled. A name with no extension gets that of the chosen
/// entry of `kinds`, such as "PNG image (*.png)".
QString askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& kinds);

/// These show their text as it is, never as markup.
bool confirm(QWidget* parent, const QString& question);
void showError(QWidget* parent, const QString& message);

template <typename Receiver, typename Action>
QPushButton* button(const QString& text, Receiver* receiver, Action action)
{
    auto* const result = named(new QPushButton(text), QString(text).remove('&'));
    QObject::connect(result, &QPushButton::clicked, receiver, std::move(action));
    return result;
}

/// The spacing between controls, and the margin of a panel.
constexpr int panelGap = 6;
constexpr int dialogMargin = 2 * panelGap;

/// A widget, a layout, or a stretch of that weight.
using LayoutItem = std::variant<QWidget*, QLayout*, int>;

inline QBoxLayout* box(QBoxLayout::Direction direction, std::initializer_list<LayoutItem> items, int margin)
{
    auto* const layout = new QBoxLayout(direction);
    layout->setContentsMargins(margin, margin, margin, margin);
    layout->setSpacing(panelGap);
    for (const LayoutItem& item : items) {
        if (const auto* const widget = std::get_if<QWidget*>(&item))
            layout->addWidget(*widget);
        else if (const auto* const inner = std::get_if<QLayout*>(&item))
            layout->addLayout(*inner);
        else
            layout->addStretch(std::get<int>(item));
    }
    return layout;
}

inline QBoxLayout* row(std::initializer_list<LayoutItem> items, int margin = 0)
{
    return box(QBoxLayout::LeftToRight, items, margin);
}

inline QBoxLayout* column(std::initializer_list<LayoutItem> items, int margin = panelGap)
{
    return box(QBoxLayout::TopToBottom, items, margin);
}

/// The button row of a dialog: Cancel, and then the default button `accepting`.
QBoxLayout* dialogButtons(QDialog* dialog, QPushButton* accepting);

/// Shows a dialog that deletes itself when it is closed, and returns at once.
template <typename Dialog>
Dialog* openDialog(Dialog* dialog)
{
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
    return dialog;
}

QSplitter* splitterOf(const QList<QWidget*>& widgets, const QList<int>& sizes,
                      Qt::Orientation orientation = Qt::Horizontal);

} // namespace stepwatch::ui
