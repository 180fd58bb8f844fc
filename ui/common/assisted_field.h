#pragma once

#include "stepwatch/engine/completion.h"

#include <QLineEdit>
#include <QWidget>

#include <functional>

class QLabel;

namespace stepwatch::ui {

class OfferList;

/// A line edit that offers to finish the word at the cursor, with room below it to say what is wrong.
class AssistedField : public QWidget {
    Q_OBJECT

public:
    /// Returns completions, given the text and the cursor's byte offset in it.
    using Complete = std::function<Completions(std::string_view, std::size_t)>;

    /// Takes ownership of `edit`. Without `complete`, no completions are offered.
    explicit AssistedField(QLineEdit* edit, Complete complete = {});

    QLineEdit* edit() const { return m_edit; }

    std::string text() const { return m_edit->text().toStdString(); }

    /// Sets the text, and leaves the cursor alone if the text is unchanged.
    void setText(const std::string& text);
    /// Sets the message below the field. An empty string hides it.
    void setRemark(const std::string& remark);

signals:
    /// Emitted when the user types, or chooses a completion.
    void edited();
    /// Emitted when Down is pressed while no completions are shown.
    void leftDownwards();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void showRemark();
    void offer();
    void take(int row);

    QLineEdit* m_edit;
    QLabel* m_remark;
    Complete m_complete;
    Completions m_offered;
    OfferList* m_offers = nullptr;
};

} // namespace stepwatch::ui
