# Each interface gives a small C++ file, and parsing their shared headers is most of the build.
# The other targets cannot be joined in this way: their files clash.
function(compile_together)
  foreach(support cpp fastrtps_c fastrtps_cpp)
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${support}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endfunction()

cmake_language(DEFER CALL compile_together)
