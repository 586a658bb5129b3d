// The extension's own functions, which the engine computes, and calls in general.

#pragma once

#include "postgres/server.h"

typedef enum Role {
  ROLE_BUILDER,
  ROLE_WEIGHT,
  ROLE_MARK,  // see marks.h
  ROLE_PREDICATE,
  ROLE_DISTANCE,
  // These depend on their query block.
  ROLE_SCORE,
  ROLE_SNIPPET,
  ROLE_FUSION,
  // Their last arguments are the predicates that they are about. Only a scan can compute them.
  ROLE_BOUND_SCORE,
  ROLE_BOUND_SNIPPET,
  ROLE_PUSHED_QUERY,
} Role;

enum { SNIPPET_ARGUMENTS = 4 };

typedef struct SearchFunction {
  const char* name;
  Role role;
  // In Trawl's SQL, with {0} for the first argument.
  const char* pattern;
} SearchFunction;

// Whether it is written in C, in this library.
bool is_extension_function(Oid function);
// NULL unless it is one, or calls one.
const SearchFunction* find_search_function(Oid function);
const SearchFunction* search_function_of(const Node* node);
bool has_role(const Node* node, Role role);
// Whether any call in the expression is to one.
bool contains_search(Node* node);

// The extension's function with these types of parameters, in the schema of `sibling`.
Oid find_sibling(Oid sibling, const char* name, List* parameters);

// Of a FuncExpr, an OpExpr or a ScalarArrayOpExpr. Named and omitted arguments are put in their
// places.
Oid function_of(const Node* call);
List* arguments_of(const Node* call);
