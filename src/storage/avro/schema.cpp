#include "storage/avro/schema.h"

#include <map>

#include "base/error.h"
#include "storage/json_object.h"

namespace trawl::avro {
namespace {

// Each use of a named type is a copy, so a short schema could stand for a vast or very deep one.
constexpr size_t max_nodes = 100'000;
constexpr size_t max_depth = 200;

constexpr std::pair<std::string_view, Kind> primitives[] = {
    {"null", Kind::Null},   {"boolean", Kind::Boolean}, {"int", Kind::Int},
    {"long", Kind::Long},   {"float", Kind::Float},     {"double", Kind::Double},
    {"bytes", Kind::Bytes}, {"string", Kind::String}};

class SchemaParser {
 public:
  Node parse(Json type, const std::string& space, size_t depth) {
    count_node(depth);
    if (type.is_string()) {
      return look_up(type.get_ref<const std::string&>(), space, depth);
    }
    if (type.is_array()) {
      Node node{Kind::Union};
      for (Json& branch : type) {
        node.children.push_back(parse(std::move(branch), space, depth + 1));
      }
      return node;
    }
    JsonObject object(std::move(type), "an Avro type");
    Json kind = object.take_required("type");
    if (kind == "record" || kind == "enum" || kind == "fixed") {
      return parse_named(kind.get<std::string>(), object, space, depth);
    }
    if (kind == "array" || kind == "map") {
      Node node{kind == "array" ? Kind::Array : Kind::Map};
      node.children.push_back(
          parse(object.take_required(kind == "array" ? "items" : "values"), space, depth + 1));
      return node;
    }
    return parse(std::move(kind), space, depth + 1);
  }

 private:
  static std::string full_name(const std::string& name, const std::string& space) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
  }

  void count_node(size_t depth) {
    if (++nodes_ > max_nodes || depth > max_depth) {
      throw error(sqlstate::bad_file_format, "the Avro schema is too large");
    }
  }

  void count_copy(const Node& node, size_t depth) {
    count_node(depth);
    for (const Node& child : node.children) {
      count_copy(child, depth + 1);
    }
  }

  Node look_up(const std::string& name, const std::string& space, size_t depth) {
    for (const auto& [spelling, kind] : primitives) {
      if (name == spelling) {
        return {kind};
      }
    }
    for (const std::string& candidate : {full_name(name, space), name}) {
      if (const auto found = named_.find(candidate); found != named_.end()) {
        count_copy(found->second, depth);
        return found->second;
      }
    }
    throw error(sqlstate::bad_file_format, "the Avro type \"{}\" is unknown or recursive", name);
  }

  Node parse_named(const std::string& kind, JsonObject& object, const std::string& outer_space,
                   size_t depth) {
    const std::string name = full_name(object.optional_text("name").value_or(""),
                                       object.optional_text("namespace").value_or(outer_space));
    const size_t dot = name.rfind('.');
    const std::string space = dot == std::string::npos ? "" : name.substr(0, dot);
    Node node{Kind::Enum};
    if (kind == "fixed") {
      node.kind = Kind::Fixed;
      node.size = static_cast<uint32_t>(object.int32("size"));
    } else if (kind == "record") {
      node.kind = Kind::Record;
      for (Json& member : object.array("fields")) {
        JsonObject field(std::move(member), "an Avro field");
        node.children.push_back(parse(field.take_required("type"), space, depth + 1));
        node.children.back().field_id = field.optional_int32("field-id");
      }
    }
    named_[name] = node;
    return node;
  }

  std::map<std::string, Node> named_;
  size_t nodes_ = 0;
};

}  // namespace

Node parse_schema(std::string_view json) {
  return SchemaParser().parse(parse_json(json), "", 0);
}

}  // namespace trawl::avro
