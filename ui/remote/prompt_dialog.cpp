#include "ui/remote/prompt_dialog.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"

namespace stepwatch::ui {

PromptDialog::PromptDialog(const QString& host, const QString& prompt, prompts::Kind kind)
{
    setWindowTitle(tr("Sign In to %1").arg(host));
    setWindowFlag(Qt::WindowStaysOnTopHint);
    QLabel* const heading = headingLabel();
    heading->setText(tr("Connecting to %1").arg(host));
    QLabel* const text = named(plainLabel(prompt.left(4000).trimmed()), tr("Prompt"));
    text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    text->setMinimumWidth(fontMetrics().averageCharWidth() * 84);
    QPushButton* const cancel = button(tr("Cancel"), this, &QDialog::reject);
    QBoxLayout* const buttons = row({1, cancel});
    QBoxLayout* const whole = column({heading, text}, dialogMargin);
    if (kind == prompts::Kind::Question) {
        buttons->addWidget(button(tr("Yes"), this, &QDialog::accept));
        // Return must never trust a host key, so Cancel is the default.
        cancel->setDefault(true);
    } else if (kind != prompts::Kind::Notice) {
        m_secret = textField(tr("Answer"), {});
        m_secret->setEchoMode(QLineEdit::Password);
        whole->addWidget(m_secret);
        QPushButton* const signIn = button(tr("Sign In"), this, &QDialog::accept);
        buttons->addWidget(signIn);
        signIn->setDefault(true);
    }
    whole->addLayout(buttons);
    setLayout(whole);
    if (m_secret != nullptr)
        m_secret->setFocus();
}

QString PromptDialog::answer() const
{
    return m_secret != nullptr ? m_secret->text() : "yes";
}

} // namespace stepwatch::ui
