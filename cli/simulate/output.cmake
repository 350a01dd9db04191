target_sources(snug_cli PRIVATE
  findings.cc simulation_data.cc simulation_html.cc simulation_text.cc wording.cc ../report/html.cc)
target_link_libraries(snug_cli PUBLIC snug::scenario)

# The parts of the HTML pages, as string literals.
foreach(path simulation_page.html simulation_page.js ../report/page.css ../report/tables.js)
  file(READ ${path} part)
  cmake_path(GET path FILENAME name)
  file(CONFIGURE OUTPUT ../${name}.inc CONTENT [[R"page(@part@)page"]] @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()

snug_test(simulation_report SOURCES simulation_report_test.cc LINK snug::cli)
