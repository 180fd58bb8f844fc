# The component "library": Stepwatch::record, its CMake package, and only the headers that a trainer needs.
include(CMakePackageConfigHelpers)

set(public_headers
    base/result.h base/types.h metrics/token_metrics.h
    record/capture_policy.h record/config_saver.h record/json_logger.h record/metric_logger.h record/metric_saver.h
    record/metrics.h record/recorder.h record/sink.h)
foreach(header IN LISTS public_headers)
    get_filename_component(folder "${header}" DIRECTORY)
    install(FILES "${PROJECT_SOURCE_DIR}/core/${header}"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/stepwatch/${folder}" COMPONENT library)
endforeach()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Stepwatch")
set_target_properties(stepwatch_record PROPERTIES EXPORT_NAME record)
install(TARGETS stepwatch_record EXPORT StepwatchTargets COMPONENT library)
install(EXPORT StepwatchTargets NAMESPACE Stepwatch:: DESTINATION "${package_folder}" COMPONENT library)
write_basic_package_version_file(StepwatchConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/StepwatchConfig.cmake" "${CMAKE_CURRENT_BINARY_DIR}/StepwatchConfigVersion.cmake"
    DESTINATION "${package_folder}" COMPONENT library)
