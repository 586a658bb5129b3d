#include "storage/iceberg/catalog/rest_views.h"

#include <algorithm>

#include "storage/iceberg/clock.h"
#include "storage/iceberg/metadata_json.h"

namespace trawl::iceberg {
namespace {

constexpr const char* own_dialect = "trawl";
// In a version's summary: a JSON array of [schema, name].
constexpr const char* dependencies_key = "trawl.dependencies";
// There too: how many columns CREATE VIEW named. The others go by the query, whose * may change.
constexpr const char* alias_count_key = "trawl.column-aliases";
constexpr int last_added = -1;

Json find_member(const Json::array_t& items, const char* key, int32_t id) {
  for (const Json& item : items) {
    if (item.is_object() && item.value(key, Json()) == id) {
      return item;
    }
  }
  throw error(sqlstate::bad_file_format, "the view has no {} {}", key, id);
}

// Other dialects give the same text another meaning: in Spark's, "a" is a string and 1 / 2 is 0.5.
std::string find_sql(Json::array_t representations) {
  std::string sql;
  for (Json& item : representations) {
    JsonObject representation(std::move(item), "a view's representation");
    const std::string dialect =
        http::lower_case(representation.optional_text("dialect").value_or(""));
    if (dialect == own_dialect || (sql.empty() && dialect.starts_with("postgres"))) {
      sql = representation.text("sql");
    }
  }
  return sql;
}

LoadedView read_view(JsonObject metadata, const Namespace& home) {
  LoadedView loaded{metadata.text("view-uuid")};
  loaded.schemas = metadata.array("schemas");
  loaded.versions = metadata.array("versions");
  StoredView& view = loaded.view;
  JsonObject version(
      find_member(loaded.versions, "version-id", metadata.int32("current-version-id")),
      "a view's version");
  view.sql = find_sql(version.array("representations"));
  const Namespace names_from = read_texts(version.array("default-namespace"));
  if (view.sql.empty()) {
    view.why_unreadable = "it is written in another engine's dialect of SQL";
  } else if (!names_from.empty() && names_from != home) {
    view.why_unreadable = "its names are those of another schema";
  }
  JsonObject schema(find_member(loaded.schemas, "schema-id", version.int32("schema-id")),
                    "a view's schema");
  for (Json& field : schema.array("fields")) {
    view.column_aliases.push_back(JsonObject(std::move(field), "a field").text("name"));
  }
  const Properties summary = read_properties(version.object("summary"));
  if (const auto count = number_of(summary, alias_count_key)) {
    view.column_aliases.resize(std::min(static_cast<size_t>(*count), view.column_aliases.size()));
  }
  const std::string read = value_of(summary, dependencies_key);
  for (const Json& entry : read.empty() ? Json::array() : parse_json(read)) {
    if (const std::vector<std::string> parts = read_texts(entry); parts.size() == 2) {
      view.dependencies.push_back({parts[0], parts[1]});
    }
  }
  return loaded;
}

Json write_schema_of(const StoredView& view) {
  std::vector<Field> columns = view.columns;
  for (size_t i = 0; i < std::min(columns.size(), view.column_aliases.size()); ++i) {
    columns[i].name = view.column_aliases[i];
  }
  FieldId last_id = 0;
  Properties unused;
  return parse_json(to_json(TableSchema{0, to_iceberg_fields(columns, 2, last_id, unused)}));
}

Json write_version(const StoredView& view, const Namespace& home) {
  Json dependencies = Json::array();
  for (const ObjectName& name : view.dependencies) {
    dependencies.push_back(Json::array({name.schema, name.name}));
  }
  const Json representation{{"type", "sql"}, {"sql", view.sql}, {"dialect", own_dialect}};
  return {{"version-id", 1},
          {"timestamp-ms", current_time_ms()},
          {"schema-id", 0},
          {"summary",
           {{"engine-name", own_dialect},
            {dependencies_key, dependencies.dump()},
            {alias_count_key, std::to_string(view.column_aliases.size())}}},
          {"representations", Json::array({representation})},
          {"default-namespace", home}};
}

// A server does not add a schema or a version that it has already. Null if there is none.
Json id_of_alike(const Json::array_t& items, const char* key, const Json& wanted,
                 std::initializer_list<const char*> compared) {
  const auto found = std::ranges::find_if(items, [&](const Json& item) {
    return item.is_object() && std::ranges::all_of(compared, [&](const char* member) {
             return item.value(member, Json()) == wanted.at(member);
           });
  });
  return found == items.end() ? Json() : found->value(key, Json());
}

int64_t unused_id(const Json::array_t& items, const char* key) {
  int64_t id = 0;
  for (const Json& item : items) {
    if (item.contains(key) && item[key].is_number_integer()) {
      id = std::max(id, int64_t{item[key].get<int32_t>()} + 1);
    }
  }
  return id;
}

}  // namespace

std::optional<LoadedView> load_view(RestApi& api, const ObjectName& name,
                                    const QueryContext& context) {
  std::optional<LoadedView> view;
  if (api.has_views()) {
    api.get("load " + describe(name, ObjectKind::View), api.object_route(name, ObjectKind::View),
            context, [&](JsonObject& answer) {
              view = read_view({answer.take_required("metadata"), "a view's metadata"},
                               api.levels_of(name.schema));
            });
  }
  return view;
}

http::Request create_view_request(const RestApi& api, const ObjectName& name,
                                  const StoredView& view) {
  api.object_route(name, ObjectKind::View);  // refuses a name that it could never be found by
  return api.request("POST", api.collection_route(name.schema, ObjectKind::View),
                     {{"name", name.name},
                      {"schema", write_schema_of(view)},
                      {"view-version", write_version(view, api.levels_of(name.schema))},
                      {"properties", Json::object()}});
}

http::Request replace_view_request(const RestApi& api, const ObjectName& name,
                                   const LoadedView& old, const StoredView& view) {
  Json updates = Json::array();
  const Json schema = write_schema_of(view);
  Json version = write_version(view, api.levels_of(name.schema));
  version["version-id"] = unused_id(old.versions, "version-id");
  version["schema-id"] = id_of_alike(old.schemas, "schema-id", schema, {"fields"});
  if (version["schema-id"].is_null()) {
    updates.push_back({{"action", "add-schema"}, {"schema", schema}});
    version["schema-id"] = last_added;
  }
  Json version_id = id_of_alike(old.versions, "version-id", version,
                                {"schema-id", "summary", "representations", "default-namespace"});
  if (version_id.is_null()) {
    updates.push_back({{"action", "add-view-version"}, {"view-version", version}});
    version_id = last_added;
  }
  updates.push_back({{"action", "set-current-view-version"}, {"view-version-id", version_id}});
  const Json requirement{{"type", "assert-view-uuid"}, {"uuid", old.uuid}};
  return api.request("POST", api.object_route(name, ObjectKind::View),
                     {{"requirements", Json::array({requirement})}, {"updates", updates}});
}

}  // namespace trawl::iceberg
