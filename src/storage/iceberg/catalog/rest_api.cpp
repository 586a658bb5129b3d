#include "storage/iceberg/catalog/rest_api.h"

#include <algorithm>
#include <set>

#include "storage/iceberg/catalog/sqlstates.h"

namespace trawl::iceberg {
namespace {

std::string join(const Namespace& levels, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < levels.size(); ++i) {
    text.append(i == 0 ? "" : separator).append(levels[i]);
  }
  return text;
}

Error unaddressable(const std::string& name) {
  return error(sqlstate::invalid_name, "\"{}\" cannot be a name in a REST catalog", name);
}

}  // namespace

RestApi::RestApi(const std::string& uri, const Properties& options, const QueryContext& context)
    : client_(read_connection(uri, options)), base_(client_.server()) {
  base_.path += "/v1";
  configure(options, context);
  // A server may move its clients to another path. It may not move their credentials elsewhere.
  if (const std::string moved = value_of(configuration_, "uri");
      moved.starts_with(base_.origin() + '/')) {
    base_.path = http::parse_url(moved, "the URI in the server's configuration").path;
    base_.path.erase(base_.path.find_last_not_of('/') + 1).append("/v1");
  }
  // A prefix comes escaped already, and may have several parts.
  if (const std::string prefix = value_of(configuration_, "prefix"); !prefix.empty()) {
    base_.path += '/' + http::escape(prefix, "/%:");
    base_.path.erase(base_.path.find_last_not_of('/') + 1);
  }
  if (const std::string given = value_of(configuration_, "namespace-separator"); !given.empty()) {
    separator_ = http::unescape(given);
  }
}

void RestApi::configure(const Properties& options, const QueryContext& context) {
  const std::string action = fmt::format("attach the catalog at {}", base_.origin());
  Route route{"/config"};
  if (options.contains("warehouse")) {
    route.query = {{"warehouse", value_of(options, "warehouse")}};
  }
  const Reply reply = client_.send(request("GET", route), context);
  if (reply.status == status::not_found) {
    throw client_.failure(action, reply)
        .with_hint("Check the warehouse, and that the URI ends just before /v1.");
  }
  read_reply(action, reply, [&](JsonObject& answer) {
    configuration_ = read_properties(answer.object("overrides"));
    configuration_.insert(options.begin(), options.end());
    configuration_.merge(read_properties(answer.object("defaults")));
    const std::vector<std::string> endpoints = read_texts(answer.array("endpoints"));
    has_views_ =
        endpoints.empty()
            ? http::lower_case(value_of(configuration_, "view-endpoints-supported")) == "true"
            : std::ranges::count(endpoints,
                                 "GET /v1/{prefix}/namespaces/{namespace}/views/{view}") > 0;
  });
}

Namespace RestApi::levels_of(const std::string& schema) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = dotted_namespaces_.find(schema); known != dotted_namespaces_.end()) {
    return known->second;
  }
  Namespace levels(1);
  for (const char byte : schema) {
    if (byte == '.') {
      levels.emplace_back();
    } else {
      levels.back() += byte;
    }
  }
  return levels;
}

std::string RestApi::schema_of(const Namespace& levels) {
  std::string schema = join(levels, ".");
  if (levels_of(schema) != levels) {
    const std::scoped_lock lock(mutex_);
    dotted_namespaces_[schema] = levels;
  }
  return schema;
}

// Servers and proxies take "." and ".." for steps along the path, escaped or not.
bool RestApi::can_address(const std::string& name) const {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("\0\x1f", 2)) == std::string::npos;
}

bool RestApi::can_address_schema(const std::string& schema) const {
  return std::ranges::all_of(levels_of(schema), [&](const std::string& level) {
    return can_address(level) && level.find(separator_) == std::string::npos;
  });
}

std::string RestApi::join_levels(const Namespace& levels) const {
  return join(levels, separator_);
}

Route RestApi::schema_route(const std::string& schema) const {
  if (!can_address_schema(schema)) {
    throw unaddressable(schema);
  }
  return {"/namespaces/" + http::escape(join_levels(levels_of(schema)))};
}

Route RestApi::collection_route(const std::string& schema, ObjectKind kind) const {
  return {schema_route(schema).path + (kind == ObjectKind::View ? "/views" : "/tables")};
}

Route RestApi::object_route(const ObjectName& name, ObjectKind kind) const {
  if (!can_address(name.name)) {
    throw unaddressable(name.name);
  }
  return {collection_route(name.schema, kind).path + '/' + http::escape(name.name)};
}

http::Request RestApi::request(std::string method, const Route& route, const Json& body) const {
  http::Request request{std::move(method), base_};
  request.url.path += route.path;
  request.url.query = http::encode_pairs(route.query);
  request.is_repeatable = request.method == "GET";
  if (!body.is_null()) {
    request.headers.emplace_back("Content-Type", "application/json");
    request.body = body.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return request;
}

void RestApi::read_reply(std::string_view action, const Reply& reply,
                         const std::function<void(JsonObject&)>& read) const {
  if (!reply.is_success()) {
    throw client_.failure(action, reply);
  }
  try {
    JsonObject answer(parse_json(reply.body), "the answer");
    read(answer);
  } catch (const Error& cause) {
    throw client_.bad_answer(action, cause);
  }
}

bool RestApi::get(std::string_view action, const Route& route, const QueryContext& context,
                  const std::function<void(JsonObject&)>& read) {
  const Reply reply = client_.send(request("GET", route), context);
  if (reply.status == status::not_found) {
    return false;
  }
  read_reply(action, reply, read);
  return true;
}

Reply RestApi::read_pages(std::string_view action, Route route, std::string_view member,
                          const QueryContext& context, const std::function<void(Json)>& read) {
  if (const std::optional<int64_t> size = number_of(configuration_, "rest-page-size")) {
    route.query.emplace_back("pageSize", std::to_string(*size));
  }
  // An empty token asks for the first page.
  std::string& token = route.query.emplace_back("pageToken", "").second;
  std::set<std::string> seen;
  for (;;) {
    Reply reply = client_.send(request("GET", route), context);
    if (!reply.is_success() && seen.empty()) {
      return reply;
    }
    read_reply(action, reply, [&](JsonObject& page) {
      for (Json& entry : page.array(member)) {
        read(std::move(entry));
      }
      token = page.optional_text("next-page-token").value_or("");
      if (!seen.insert(token).second) {
        throw error(sqlstate::bad_file_format, "its pages go round in a circle");
      }
    });
    if (token.empty()) {
      return reply;
    }
  }
}

std::vector<Namespace> RestApi::list_namespaces(const Namespace& parent,
                                                const QueryContext& context) {
  constexpr std::string_view action = "list the schemas";
  Route route{"/namespaces"};
  if (!parent.empty()) {
    route.query = {{"parent", join_levels(parent)}};
  }
  std::set<Namespace> children;
  const Reply reply = read_pages(action, route, "namespaces", context, [&](const Json& entry) {
    // A server with no nesting may ignore the parent.
    Namespace levels = read_texts(entry);
    if (levels.size() > parent.size() && std::equal(parent.begin(), parent.end(), levels.begin())) {
      children.insert(std::move(levels));
    }
  });
  // Or it may refuse one. Neither that nor one closed namespace should hide the others.
  const bool is_leaf =
      !parent.empty() &&
      (reply.status == status::bad_request || reply.status == status::forbidden ||
       reply.status == status::not_found || reply.status == status::not_acceptable);
  if (!reply.is_success() && !is_leaf) {
    throw client_.failure(action, reply);
  }
  return {children.begin(), children.end()};
}

std::optional<std::vector<std::string>> RestApi::list_names(const std::string& schema,
                                                            ObjectKind kind,
                                                            const QueryContext& context) {
  const std::string action = fmt::format("list schema \"{}\"", schema);
  std::set<std::string> names;
  const Reply reply =
      read_pages(action, collection_route(schema, kind), "identifiers", context, [&](Json entry) {
        names.insert(JsonObject(std::move(entry), "an identifier").text("name"));
      });
  if (reply.status == status::not_found) {
    return std::nullopt;
  }
  if (!reply.is_success()) {
    throw client_.failure(action, reply);
  }
  return std::vector(names.begin(), names.end());
}

Properties read_properties(const Json::object_t& members) {
  Properties properties;
  for (const auto& [name, value] : members) {
    if (!value.is_null()) {
      properties[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return properties;
}

std::vector<std::string> read_texts(const Json& array) {
  if (!array.is_array() ||
      !std::all_of(array.begin(), array.end(), [](const Json& item) { return item.is_string(); })) {
    throw error(sqlstate::bad_file_format, "a list of strings was expected");
  }
  return array.get<std::vector<std::string>>();
}

std::string describe(const ObjectName& name, ObjectKind kind) {
  return fmt::format("{} \"{}.{}\"", kind == ObjectKind::View ? "view" : "table", name.schema,
                     name.name);
}

}  // namespace trawl::iceberg
