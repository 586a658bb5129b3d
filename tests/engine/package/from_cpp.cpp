#include <trawl/database.h>

int main() {
  trawl::Connection connection = trawl::Database().connect();
  if (connection.execute("CREATE TABLE t AS SELECT * FROM range($1)", {7}).rows_affected() != 7) {
    return 1;
  }
  try {
    connection.execute("SELECT * FROM missing");
  } catch (const trawl::Error& error) {
    return error.sqlstate() == "42P01" ? 0 : 1;
  }
  return 1;
}
