#include "postgres/search/functions.h"

#include <access/htup_details.h>
#include <access/transam.h>
#include <catalog/pg_language.h>
#include <catalog/pg_proc.h>
#include <utils/syscache.h>

static const SearchFunction functions[] = {
    {"match", ROLE_BUILDER, "match({0}, {1}, {2})"},
    {"trawl_words", ROLE_BUILDER, "match({0})"},
    {"phrase", ROLE_BUILDER, "phrase({0}, {1})"},
    {"prefix", ROLE_BUILDER, "prefix({0})"},
    {"term", ROLE_BUILDER, "term({0})"},
    {"boost", ROLE_BUILDER, "boost({0}, {1})"},
    {"demote", ROLE_BUILDER, "demote({0}, {1}, {2})"},
    {"bool_query", ROLE_BUILDER, "bool_query({0}, {1}, {2})"},
    {"parse", ROLE_BUILDER, "parse({0})"},
    {"websearch", ROLE_BUILDER, "websearch({0})"},
    {"trawl_weighted", ROLE_WEIGHT, "{0} ^ {1}"},
    {"trawl_searched", ROLE_MARK, "with_analyzer({0}, {1}, {2})"},
    {"trawl_matches", ROLE_PREDICATE, "({0} @@@ {1})"},
    {"trawl_matches_all", ROLE_PREDICATE, "({0} &&& {1})"},
    {"trawl_matches_phrase", ROLE_PREDICATE, "({0} ### {1})"},
    {"l2_distance", ROLE_DISTANCE, "({0} <-> {1})"},
    {"cosine_distance", ROLE_DISTANCE, "({0} <=> {1})"},
    {"negative_inner_product", ROLE_DISTANCE, "({0} <#> {1})"},
    {"l1_distance", ROLE_DISTANCE, "({0} <+> {1})"},
    {"inner_product", ROLE_DISTANCE, "inner_product({0}, {1})"},
    {"cosine_similarity", ROLE_DISTANCE, "cosine_similarity({0}, {1})"},
    {"score", ROLE_SCORE},
    {"snippet", ROLE_SNIPPET, "snippet({0}, {1}, {2}, {3})"},
    {"rrf", ROLE_FUSION, "rrf({0}, {1}, depth => {2})"},
    {"trawl_score_of", ROLE_BOUND_SCORE, "score()"},
    {"trawl_snippet_of", ROLE_BOUND_SNIPPET, "snippet({0}, {1}, {2}, {3})"},
    {"trawl_pushed_query", ROLE_PUSHED_QUERY},
};

bool is_extension_function(Oid function) {
  HeapTuple row =
      function >= FirstNormalObjectId ? SearchSysCache1(PROCOID, ObjectIdGetDatum(function)) : NULL;
  if (!HeapTupleIsValid(row)) {
    return false;
  }
  bool is_null = false;
  const Datum library = SysCacheGetAttr(PROCOID, row, Anum_pg_proc_probin, &is_null);
  const bool is_ours = ((Form_pg_proc)GETSTRUCT(row))->prolang == ClanguageId && !is_null &&
                       same_text(TextDatumGetCString(library), "$libdir/trawl");
  ReleaseSysCache(row);
  return is_ours;
}

const SearchFunction* find_search_function(Oid function) {
  if (!is_extension_function(function)) {
    return NULL;
  }
  const char* name = get_func_name(function);
  for (size_t i = 0; i < lengthof(functions); ++i) {
    if (same_text(functions[i].name, name)) {
      return &functions[i];
    }
  }
  return NULL;
}

const SearchFunction* search_function_of(const Node* node) {
  return is_funcclause(node) || is_opclause(node) ? find_search_function(function_of(node)) : NULL;
}

bool has_role(const Node* node, Role role) {
  const SearchFunction* function = search_function_of(node);
  return function != NULL && function->role == role;
}

static bool is_or_contains_search(Node* node, void* nothing) {
  return node != NULL && (search_function_of(node) != NULL ||
                          expression_tree_walker(node, is_or_contains_search, NULL));
}

bool contains_search(Node* node) {
  return is_or_contains_search(node, NULL);
}

Oid find_sibling(Oid sibling, const char* name, List* parameters) {
  oidvector* types = buildoidvector(NULL, list_length(parameters));
  for (int i = 0; i < list_length(parameters); ++i) {
    types->values[i] = list_nth_oid(parameters, i);
  }
  const Oid function =
      GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                      PointerGetDatum(types), ObjectIdGetDatum(get_func_namespace(sibling)));
  if (!is_extension_function(function)) {
    raise_error(ERRCODE_UNDEFINED_FUNCTION, "the extension trawl lacks its function %s", name);
  }
  return function;
}

Oid function_of(const Node* call) {
  if (IsA(call, FuncExpr)) {
    return ((const FuncExpr*)call)->funcid;
  }
  if (IsA(call, ScalarArrayOpExpr)) {
    return get_opcode(((const ScalarArrayOpExpr*)call)->opno);
  }
  const OpExpr* operation = (const OpExpr*)call;
  return OidIsValid(operation->opfuncid) ? operation->opfuncid : get_opcode(operation->opno);
}

List* arguments_of(const Node* call) {
  if (IsA(call, ScalarArrayOpExpr)) {
    return ((const ScalarArrayOpExpr*)call)->args;
  }
  if (!IsA(call, FuncExpr)) {
    return ((const OpExpr*)call)->args;
  }
  const FuncExpr* function = (const FuncExpr*)call;
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function->funcid));
  List* arguments = expand_function_arguments(function->args, false, function->funcresulttype, row);
  ReleaseSysCache(row);
  return arguments;
}
