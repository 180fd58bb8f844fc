#pragma once

#include "ui/common/fonts.h"

#include <QLabel>
#include <QString>

#include <string>
#include <string_view>
#include <vector>

/// Text helpers. Names and messages come from users' files, and Qt would render text that looks like HTML as markup.
namespace stepwatch::ui {

inline QString toQt(std::string_view text)
{
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline QStringList toQt(const std::vector<std::string>& texts)
{
    QStringList result;
    for (const std::string& text : texts)
        result << toQt(text);
    return result;
}

inline std::vector<std::string> fromQt(const QStringList& texts)
{
    std::vector<std::string> result;
    for (const QString& text : texts)
        result.push_back(text.toStdString());
    return result;
}

inline QString plainToolTip(const QString& text)
{
    return text.isEmpty() ? text : "<qt style='white-space: pre-wrap'>" + text.left(2000).toHtmlEscaped() + "</qt>";
}

inline QString plainMenuText(QString text)
{
    return text.replace('&', "&&");
}

inline QLabel* oneLineLabel(const QString& text = {})
{
    auto* const label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    return label;
}

inline QLabel* plainLabel(const QString& text = {})
{
    QLabel* const label = oneLineLabel(text);
    label->setWordWrap(true);
    return label;
}

/// A bold label that never makes its panel wider.
inline QLabel* headingLabel()
{
    QLabel* const label = plainLabel();
    label->setFont(headingFont());
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

} // namespace stepwatch::ui
