#include "ui/common/theme.h"

#include <QApplication>
#include <QFile>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleOption>
#include <QSvgRenderer>

namespace stepwatch::ui {
namespace {

const Theme& darkTheme()
{
    static const Theme theme{0x17191D, 0x202329, 0x363B44, 0x2E333B, 0xE2E5EA, 0x9AA2AE, 0x4CC38A, 0xE8B04A, 0xF2756B};
    return theme;
}

/// Fusion outlines a tick box in a shade darker than the window, which on a dark one is no outline at all.
class OutlinedFusion : public QProxyStyle {
public:
    OutlinedFusion() : QProxyStyle("Fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override
    {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (&Theme::current() != &darkTheme() ||
            (element != PE_IndicatorCheckBox && element != PE_IndicatorRadioButton))
            return;
        const QRectF outline = QRectF(option->rect).adjusted(0.5, 0.5, -0.5, -0.5);
        const double radius = element == PE_IndicatorRadioButton ? outline.width() / 2 : 1;
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(darkTheme().faintText.darker(130));
        painter->setBrush(Qt::NoBrush);
        painter->drawRoundedRect(outline, radius, radius);
        painter->restore();
    }
};

bool& systemIsDark()
{
    static bool dark = QApplication::palette().base().color().lightness() < 128;
    return dark;
}

QPalette paletteOf(const Theme& theme, const QColor& window)
{
    QPalette palette(window.lighter(108), window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faintText);
    }
    palette.setColor(QPalette::Base, theme.card);
    palette.setColor(QPalette::Disabled, QPalette::Base, window);
    palette.setColor(QPalette::AlternateBase, theme.canvas);
    palette.setColor(QPalette::ToolTipBase, theme.card);
    palette.setColor(QPalette::PlaceholderText, theme.faintText);
    palette.setColor(QPalette::Link, QColor(0x3F8FE0));
    palette.setColor(QPalette::Highlight, QColor(0x2F6FB5));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    return palette;
}

/// Drawn at three times the size, so that it is crisp at any pixel ratio.
template <typename Draw>
QIcon drawnIcon(int size, const Draw& draw)
{
    QIcon icon;
    for (const int ratio : {1, 2, 3}) {
        QPixmap pixmap(size * ratio, size * ratio);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        painter.setRenderHint(QPainter::Antialiasing);
        draw(painter, QRectF(pixmap.rect()));
        painter.end();
        icon.addPixmap(pixmap);
        icon.addPixmap(pixmap, QIcon::Selected);
    }
    return icon;
}

} // namespace

QColor Theme::forMerit(double merit) const
{
    const QColor strong = card.lightness() > 128 ? QColor(0x3B2A9E) : QColor(0xB9ADFF);
    const auto mixed = [&](int from, int to) { return qRound(from + (to - from) * merit); };
    return {mixed(card.red(), strong.red()), mixed(card.green(), strong.green()), mixed(card.blue(), strong.blue())};
}

const Theme& Theme::light()
{
    static const Theme theme{0xF1F3F6, 0xFFFFFF, 0xD9DDE3, 0xEBEDF1, 0x1D232B, 0x646D7A, 0x1A7F4B, 0xA35F00, 0xC23428};
    return theme;
}

const Theme& Theme::current()
{
    return QApplication::palette().base().color().lightness() < 128 ? darkTheme() : light();
}

Theme::Choice Theme::choice()
{
    const QString stored = QSettings().value("theme").toString();
    return stored == "light" ? Choice::Light : stored == "dark" ? Choice::Dark : Choice::System;
}

void Theme::choose(Choice choice)
{
    QSettings().setValue("theme", choice == Choice::Light ? "light" : choice == Choice::Dark ? "dark" : "system");
    install();
}

void Theme::setSystemDark(bool dark)
{
    if (std::exchange(systemIsDark(), dark) != dark)
        install();
}

void Theme::install()
{
    const bool dark = (systemIsDark() && choice() == Choice::System) || choice() == Choice::Dark;
    if (dynamic_cast<OutlinedFusion*>(QApplication::style()) == nullptr)
        QApplication::setStyle(new OutlinedFusion);
    QApplication::setPalette(dark ? paletteOf(darkTheme(), 0x292D34) : paletteOf(light(), 0xF6F7F9));
    QApplication::setWindowIcon(drawnIcon(64, [](QPainter& painter, const QRectF& area) {
        QSvgRenderer(QString(":/icons/stepwatch.svg")).render(&painter, area);
    }));
}

QIcon themedIcon(const QString& name)
{
    static QHash<QString, QIcon> cache;
    const QString colour = Theme::current().faintText.name();
    QIcon& icon = cache[name + colour];
    if (QFile file(":/icons/" + name + ".svg"); icon.isNull() && file.open(QIODevice::ReadOnly)) {
        QSvgRenderer renderer(file.readAll().replace("currentColor", colour.toUtf8()));
        icon = drawnIcon(16, [&](QPainter& painter, const QRectF& area) { renderer.render(&painter, area); });
    }
    return icon;
}

QIcon swatchIcon(const QColor& colour)
{
    static QHash<QRgb, QIcon> cache;
    QIcon& icon = cache[colour.rgb()];
    if (icon.isNull()) {
        icon = drawnIcon(16, [&](QPainter& painter, const QRectF& area) {
            painter.setPen(Qt::NoPen);
            painter.setBrush(colour);
            painter.drawEllipse(area.center(), area.width() * 0.32, area.width() * 0.32);
        });
    }
    return icon;
}

} // namespace stepwatch::ui
