# Copies the library `engine` into `folder`, with those that it needs from outside the system's
# folders. They may lie in a virtual environment, which the server's user cannot read.

file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${engine} RESOLVED_DEPENDENCIES_VAR libraries
     POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/([^/]*-linux-gnu/)?[^/]*$")
# Arrow loads its S3 client from its own folder, at the first use.
foreach(library ${libraries})
  string(REPLACE "/libarrow." "/libarrow_s3." client ${library})
  if(NOT client STREQUAL library AND EXISTS ${client})
    list(APPEND libraries ${client})
  endif()
endforeach()

# A running server keeps the files that it has mapped.
file(REMOVE_RECURSE $ENV{DESTDIR}${folder})
file(INSTALL ${libraries} DESTINATION ${folder} FOLLOW_SYMLINK_CHAIN)

file(REAL_PATH ${engine} engine)
file(INSTALL ${engine} DESTINATION ${folder} TYPE FILE RENAME libtrawl.so)
if(libraries)
  file(RPATH_SET FILE $ENV{DESTDIR}${folder}/libtrawl.so NEW_RPATH "$ORIGIN")
endif()
