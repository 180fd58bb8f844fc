#include "ui/common/controls.h"

#include "ui/common/fonts.h"

#include <QFileDialog>
#include <QKeyEvent>
#include <QMessageBox>

namespace stepwatch::ui {

namespace {

/// A line edit that leaves some Ctrl+letter shortcuts to the menus. On X11, QLineEdit would take Emacs's Ctrl+E, K and
/// U.
class YieldingLineEdit : public QLineEdit {
public:
    explicit YieldingLineEdit(QList<int> keys) : m_keys(std::move(keys)) {}

protected:
    bool event(QEvent* event) override
    {
        const auto* const key = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        const bool yields =
            key != nullptr && key->modifiers().testFlag(Qt::ControlModifier) && m_keys.contains(key->key());
        return !yields && QLineEdit::event(event);
    }

private:
    QList<int> m_keys;
};

} // namespace

QLineEdit* textField(const QString& name, const QString& placeholder)
{
    QLineEdit* const field = named(new YieldingLineEdit({Qt::Key_E, Qt::Key_K, Qt::Key_U}), name);
    field->setPlaceholderText(placeholder);
    return field;
}

QLineEdit* viewFilterField(const QString& name, const QString& placeholder)
{
    QLineEdit* const field = named(new YieldingLineEdit({Qt::Key_E, Qt::Key_K, Qt::Key_U, Qt::Key_Z}), name);
    field->setPlaceholderText(placeholder);
    field->setClearButtonEnabled(true);
    return field;
}

QPlainTextEdit* linesField(const QString& name, const QString& placeholder, int lines)
{
    auto* const field = named(new QPlainTextEdit, name);
    field->setPlaceholderText(placeholder);
    field->setTabChangesFocus(true);
    field->setFixedHeight(lines * field->fontMetrics().lineSpacing() + 14);
    return field;
}

std::vector<std::string> linesOf(const QPlainTextEdit* field)
{
    std::vector<std::string> lines;
    for (const QString& line : field->toPlainText().split('\n')) {
        if (!line.trimmed().isEmpty())
            lines.push_back(line.trimmed().toStdString());
    }
    return lines;
}

QPlainTextEdit* codeView(const QString& name, int lines)
{
    QPlainTextEdit* const view = linesField(name, {}, lines);
    view->setFont(codeFont());
    view->setReadOnly(true);
    view->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    return view;
}

void setTextColour(QWidget* widget, const QColor& colour)
{
    QPalette palette;
    palette.setColor(QPalette::WindowText, colour);
    widget->setPalette(palette);
}

QString askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& kinds)
{
    QFileDialog dialog(parent, title, suggestion);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(kinds);
    const auto useSuffixOf = [&](const QString& kind) { dialog.setDefaultSuffix(kind.section("*.", 1).chopped(1)); };
    useSuffixOf(kinds.first());
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useSuffixOf);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

bool confirm(QWidget* parent, const QString& question)
{
    QMessageBox message(QMessageBox::Question, {}, question, QMessageBox::Yes | QMessageBox::Cancel, parent);
    message.setTextFormat(Qt::PlainText);
    message.setDefaultButton(QMessageBox::Cancel);
    return message.exec() == QMessageBox::Yes;
}

void showError(QWidget* parent, const QString& message)
{
    auto* const box = new QMessageBox(QMessageBox::Warning, {}, message, QMessageBox::Ok, parent);
    box->setTextFormat(Qt::PlainText);
    openDialog(box);
}

QSplitter* splitterOf(const QList<QWidget*>& widgets, const QList<int>& sizes, Qt::Orientation orientation)
{
    auto* const splitter = new QSplitter(orientation);
    for (QWidget* const widget : widgets)
        splitter->addWidget(widget);
    splitter->setSizes(sizes);
    return splitter;
}

QBoxLayout* dialogButtons(QDialog* dialog, QPushButton* accepting)
{
    accepting->setDefault(true);
    return row({1, button(QObject::tr("Cancel"), dialog, &QDialog::reject), accepting});
}

} // namespace stepwatch::ui
