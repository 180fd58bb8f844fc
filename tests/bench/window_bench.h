#pragma once

#include "ui/charts/chart_grid.h"
#include "ui/shell/main_window.h"

#include <QCoreApplication>
#include <QJsonObject>

#include <chrono>
#include <functional>

/// Each measurement drives the real window, and returns its figures by name. Times are in milliseconds.
namespace stepwatch::bench {

inline double now()
{
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double median(std::vector<double> values)
{
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// Runs the event loop until the condition holds, and then until what changed is on the screen.
void runUntil(const std::function<bool()>& condition);
void runFor(double milliseconds);
void waitUntilLoaded(ui::MainWindow& window);

/// A line of /proc/self/status, in MiB.
double memory(const char* field);

/// The last step of the first curve on the first chart; 0 before there is one.
Step stepOnScreen(ui::MainWindow& window);

QJsonObject timeFrames(ui::MainWindow& window, bool withBaseline);
QJsonObject timeBrowsing(ui::MainWindow& window);
QJsonObject timeBrushing(ui::MainWindow& window);
QJsonObject timeTable(ui::MainWindow& window);
QJsonObject timeLayerMap(ui::MainWindow& window);
QJsonObject timeStepSlider(ui::MainWindow& window);

/// These add steps to the runs that the window has open.
QJsonObject timeNewSteps(ui::MainWindow& window);
QJsonObject timeStepsAmongLiveRuns(ui::MainWindow& window);
QJsonObject costOfLiveRuns(ui::MainWindow& window, Step steps, double millisecondsPerStep);

QJsonObject costOfIdling();

} // namespace stepwatch::bench
