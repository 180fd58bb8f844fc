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
    /// Is given the text and the cursor's place in its bytes.
    using Complete = std::function<Completions(std::string_view, std::size_t)>;

    /// Takes over `edit`. Without `complete` it offers nothing.
    explicit AssistedField(QLineEdit* edit, Complete complete = {});

    QLineEdit* edit() const { return m_edit; }

    std::string text() const { return m_edit->text().toStdString(); }

    /// Leaves the cursor alone if the text is the same.
    void setText(const std::string& text);
    /// Empty for nothing.
    void setRemark(const std::string& remark);

signals:
    /// By typing, or by choosing a completion.
    void edited();
    /// Down was pressed with no completions on show.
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
