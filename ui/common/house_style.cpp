#include "ui/common/house_style.h"

#include "ui/common/icons.h"
#include "ui/common/theme.h"

#include <QPainter>
#include <QStyleOption>

#include <map>

namespace stepwatch::ui {
namespace {

constexpr double cornerRadius = 4;

QColor seenThrough(QColor colour, int alpha)
{
    colour.setAlpha(alpha);
    return colour;
}

void paintRounded(QPainter* painter, const QRectF& area, const QBrush& fill, const QPen& outline,
                  double radius = cornerRadius)
{
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(outline);
    painter->setBrush(fill);
    painter->drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter->restore();
}

void paintFoot(QPainter* painter, const QRect& area, const QColor& colour, int thickness = 1)
{
    painter->fillRect(area.left(), area.bottom() + 1 - thickness, area.width(), thickness, colour);
}

/// The tint over a button that is checked, pressed or hovered.
QColor tintOf(const QStyleOption& option)
{
    if (option.state.testAnyFlags(QStyle::State_On | QStyle::State_Sunken))
        return seenThrough(option.palette.highlight().color(), 64);
    const bool isPointedAt = option.state.testFlags(QStyle::State_MouseOver | QStyle::State_Enabled);
    return seenThrough(Theme::current().faintText, isPointedAt ? 36 : 0);
}

/// The default button gets the same outline as the button that has the focus.
QColor outlineOf(const QStyleOption& option)
{
    const auto* const button = qstyleoption_cast<const QStyleOptionButton*>(&option);
    const bool isMarked = option.state.testFlag(QStyle::State_HasFocus) ||
                          (button != nullptr && button->features.testFlag(QStyleOptionButton::DefaultButton));
    if (!option.state.testFlag(QStyle::State_Enabled))
        return Theme::current().border;
    return isMarked ? option.palette.link().color() : Theme::current().outline;
}

/// The geometry of a scroll bar that has no arrows at its ends.
QRect scrollBarPart(const QStyleOptionSlider& bar, QStyle::SubControl part)
{
    constexpr int shortestHandle = 28;
    const bool isLevel = bar.orientation == Qt::Horizontal;
    const int room = isLevel ? bar.rect.width() : bar.rect.height();
    const double share = bar.pageStep / std::max(1.0, static_cast<double>(bar.maximum) - bar.minimum + bar.pageStep);
    const int length = std::min(room, std::max(shortestHandle, qRound(share * room)));
    const int start =
        QStyle::sliderPositionFromValue(bar.minimum, bar.maximum, bar.sliderPosition, room - length, bar.upsideDown);
    const auto between = [&](int from, int to) {
        return QStyle::visualRect(bar.direction, bar.rect,
                                  isLevel ? QRect(from, 0, to - from, bar.rect.height())
                                          : QRect(0, from, bar.rect.width(), to - from));
    };
    switch (part) {
    case QStyle::SC_ScrollBarGroove:
        return between(0, room);
    case QStyle::SC_ScrollBarSubPage:
        return between(0, start);
    case QStyle::SC_ScrollBarSlider:
        return between(start, start + length);
    case QStyle::SC_ScrollBarAddPage:
        return between(start + length, room);
    default:
        return {};
    }
}

template <typename Option>
Option withFaintText(Option option)
{
    for (const auto role : {QPalette::WindowText, QPalette::ButtonText})
        option.palette.setColor(role, Theme::current().faintText);
    return option;
}

} // namespace

QIcon HouseStyle::standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const
{
    static const std::map<StandardPixmap, const char*> names{{SP_MessageBoxQuestion, "question"},
                                                             {SP_MessageBoxWarning, "warning"},
                                                             {SP_MessageBoxCritical, "warning"},
                                                             {SP_LineEditClearButton, "close"},
                                                             {SP_DirIcon, "folder"},
                                                             {SP_DirClosedIcon, "folder"},
                                                             {SP_DirOpenIcon, "folder"},
                                                             {SP_DirLinkIcon, "folder"},
                                                             {SP_DirHomeIcon, "folder"},
                                                             {SP_ComputerIcon, "folder"},
                                                             {SP_DriveHDIcon, "folder"},
                                                             {SP_FileIcon, "file"},
                                                             {SP_FileLinkIcon, "file"},
                                                             {SP_ArrowBack, "back"},
                                                             {SP_ArrowForward, "forward"},
                                                             {SP_FileDialogToParent, "up"},
                                                             {SP_FileDialogNewFolder, "new-folder"},
                                                             {SP_FileDialogListView, "text"},
                                                             {SP_FileDialogDetailedView, "table"}};
    const auto name = names.find(icon);
    return name == names.end() ? QProxyStyle::standardIcon(icon, option, widget) : themedIcon(name->second);
}

int HouseStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                          QStyleHintReturn* more) const
{
    return hint == SH_DialogButtonBox_ButtonsHaveIcons ? 0 : QProxyStyle::styleHint(hint, option, widget, more);
}

int HouseStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const
{
    switch (metric) {
    case PM_ToolBarIconSize:
        return 16;
    case PM_MessageBoxIconSize:
        return 32;
    case PM_ScrollBarExtent:
        return 12;
    case PM_TabBarTabShiftVertical:
        return 0;
    default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

/// Rows are equally high in every list, with or without an icon.
QSize HouseStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                                   const QWidget* widget) const
{
    const QSize usual = QProxyStyle::sizeFromContents(type, option, size, widget);
    return type == CT_ItemViewItem ? usual.expandedTo({0, option->fontMetrics.height() + 5}) : usual;
}

QRect HouseStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                 const QWidget* widget) const
{
    const auto* const bar = control == CC_ScrollBar ? qstyleoption_cast<const QStyleOptionSlider*>(option) : nullptr;
    return bar != nullptr ? scrollBarPart(*bar, part) : QProxyStyle::subControlRect(control, option, part, widget);
}

void HouseStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                               const QWidget* widget) const
{
    const Theme& theme = Theme::current();
    const QRect area = option->rect;
    switch (element) {
    case PE_PanelButtonCommand:
        paintRounded(painter, area, option->palette.button(), Qt::NoPen);
        return paintRounded(painter, area, tintOf(*option), outlineOf(*option));
    case PE_PanelButtonTool:
        return paintRounded(painter, area, tintOf(*option), Qt::NoPen);
    case PE_FrameLineEdit:
        return paintRounded(painter, area, Qt::NoBrush, outlineOf(*option));
    case PE_Frame:
        return paintRounded(painter, area, Qt::NoBrush, theme.border, 0);
    case PE_FrameTabBarBase:
        return paintFoot(painter, area, theme.border);
    case PE_IndicatorToolBarSeparator:
        return painter->fillRect(area.center().x(), area.top() + 4, 1, area.height() - 8, theme.border);
    case PE_IndicatorCheckBox:
    case PE_IndicatorRadioButton:
        // Fusion's outline is a shade darker than the window, which on a dark one is no outline at all.
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        return paintRounded(painter, area, Qt::NoBrush, seenThrough(theme.faintText, 150),
                            element == PE_IndicatorRadioButton ? area.width() / 2.0 : 1);
    default:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void HouseStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                             const QWidget* widget) const
{
    const Theme& theme = Theme::current();
    const QRect area = option->rect;
    const bool isChosen = option->state.testFlag(State_Selected);
    if (const auto* const tab = qstyleoption_cast<const QStyleOptionTab*>(option);
        tab != nullptr && element == CE_TabBarTabLabel && !isChosen) {
        const QStyleOptionTab faint = withFaintText(*tab);
        return QProxyStyle::drawControl(element, &faint, painter, widget);
    }
    if (const auto* const header = qstyleoption_cast<const QStyleOptionHeader*>(option);
        header != nullptr && element == CE_HeaderLabel) {
        const QStyleOptionHeader faint = withFaintText(*header);
        return QProxyStyle::drawControl(element, &faint, painter, widget);
    }
    switch (element) {
    case CE_TabBarTabShape:
        paintRounded(painter, area.adjusted(1, 2, -1, -3), tintOf(*option), Qt::NoPen);
        return isChosen ? paintFoot(painter, area, option->palette.link().color(), 2)
                        : paintFoot(painter, area, theme.border);
    case CE_HeaderSection:
    case CE_HeaderEmptyArea:
        painter->fillRect(area, theme.card);
        painter->fillRect(area.right(), area.top() + 4, 1, area.height() - 8, theme.grid);
        return paintFoot(painter, area, theme.border);
    case CE_ToolBar:
        return paintFoot(painter, area, theme.border);
    case CE_Splitter:
        return painter->fillRect(area, tintOf(*option));
    default:
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void HouseStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                    const QWidget* widget) const
{
    const auto* const bar = control == CC_ScrollBar ? qstyleoption_cast<const QStyleOptionSlider*>(option) : nullptr;
    if (bar == nullptr)
        return QProxyStyle::drawComplexControl(control, option, painter, widget);
    painter->fillRect(bar->rect, bar->palette.window());
    const bool isHeld = bar->state.testAnyFlags(State_MouseOver | State_Sunken);
    if (bar->minimum < bar->maximum && bar->state.testFlag(State_Enabled))
        paintRounded(painter, scrollBarPart(*bar, SC_ScrollBarSlider).adjusted(2, 2, -2, -2),
                     seenThrough(Theme::current().faintText, isHeld ? 200 : 110), Qt::NoPen, 3.5);
}

} // namespace stepwatch::ui
