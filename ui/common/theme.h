#pragma once

#include <QColor>

namespace stepwatch::ui {

/// The colours that a QPalette has no role for.
struct Theme {
    enum class Choice { System, Light, Dark };

    QColor canvas; ///< The background behind the charts.
    QColor card;
    QColor border;
    QColor outline; ///< The outline of a control.
    QColor grid;
    QColor text;
    QColor faintText;
    QColor good;
    QColor warning;
    QColor bad;

    /// The colour for how good a result is: the card's colour at 0, up to a strong colour at 1.
    QColor forMerit(double merit) const;

    /// Black or white, whichever is easier to read on `ground`.
    static QColor textOn(const QColor& ground) { return qGray(ground.rgb()) > 128 ? Qt::black : Qt::white; }

    static const Theme& light();
    static const Theme& current();

    /// Applies the stored choice to the application.
    static void install();
    static void choose(Choice choice);
    static Choice choice();
    /// Until this is called, the system counts as dark if the palette that Qt started with is.
    static void setSystemDark(bool dark);
};

} // namespace stepwatch::ui
