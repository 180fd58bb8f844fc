#pragma once

#include "stepwatch/analysis/sweep/ranking.h"

#include <QLineEdit>

#include <optional>

namespace stepwatch::ui {

/// A line edit for an optional number as people type it, such as `2.5k`. While its text is invalid it turns red, and
/// keeps its last valid value.
class NumberField : public QLineEdit {
    Q_OBJECT

public:
    /// The field accepts finite numbers above `floor`.
    NumberField(const QString& name, int width, double floor);

    /// Makes it take positions on an axis, such as `30m` on one of time.
    void setUnit(AxisUnit unit) { m_unit = unit; }

    /// Makes it take `end` too, as a budget does.
    void allowEnd() { m_parse = parseBudget; }

    /// Sets the value, unless the user is typing in the field.
    void setValue(std::optional<double> value);

signals:
    void valueTyped(std::optional<double> value);

private:
    AxisUnit m_unit = AxisUnit::Value;
    Result<double> (*m_parse)(std::string_view, AxisUnit) = parsePosition;
};

} // namespace stepwatch::ui
