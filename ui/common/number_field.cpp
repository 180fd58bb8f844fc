#include "ui/common/number_field.h"

#include "stepwatch/base/text/dates.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QToolTip>

#include <fmt/format.h>

namespace stepwatch::ui {

NumberField::NumberField(const QString& name, int width, double floor)
{
    named(this, name)->setFixedWidth(width);
    connect(this, &QLineEdit::textEdited, this, [this, floor](const QString& text) {
        const Result<double> value = m_parse(text.toStdString(), m_unit);
        const bool isGood = text.trimmed().isEmpty() || value.value_or(floor) > floor;
        QPalette colours;
        if (!isGood)
            colours.setColor(QPalette::Text, Theme::current().bad);
        setPalette(colours);
        const QString hint =
            value ? tr("Type a number above %1").arg(floor) : plainToolTip(toQt(value.error().message));
        QToolTip::showText(mapToGlobal(QPoint(0, height() / 2)), isGood ? QString() : hint, this);
        if (isGood)
            emit valueTyped(value ? std::optional(*value) : std::nullopt);
    });
}

void NumberField::setValue(std::optional<double> value)
{
    if (hasFocus() && isModified())
        return;
    if (!value)
        clear();
    else if (m_parse(text().toStdString(), m_unit) != *value)
        setText(toQt(*value == eachRunsEnd           ? "end"
                     : m_unit == AxisUnit::Duration  ? fmt::format("{}s", *value)
                     : m_unit == AxisUnit::ClockTime ? localTimeText(*value, "%Y-%m-%d %H:%M:%S")
                                                     : shortNumber(*value, 12)));
    setPalette({});
}

} // namespace stepwatch::ui
