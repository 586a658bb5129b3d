#include "postgres/privileges.h"

#include <catalog/objectaccess.h>
#include <catalog/pg_proc.h>
#include <utils/acl.h>

static bool add_function(Oid function, void* found) {
  List** functions = found;
  *functions = list_append_unique_oid(*functions, function);
  return false;
}

static bool collect_functions(Node* node, List** functions) {
  if (node == NULL) {
    return false;
  }
  if (IsA(node, Query)) {
    return query_tree_walker((Query*)node, collect_functions, functions, 0);
  }
  // Anyone may call a type's input and output functions through a cast.
  if (!IsA(node, CoerceViaIO)) {
    check_functions_in_node(node, add_function, functions);
  }
  return expression_tree_walker(node, collect_functions, functions);
}

List* functions_called_in(Node* node) {
  List* functions = NIL;
  collect_functions(node, &functions);
  return functions;
}

void require_execute(Oid function) {
#if PG_VERSION_NUM >= 160000
  const AclResult result = object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
#else
  const AclResult result = pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
#endif
  if (result != ACLCHECK_OK) {
    aclcheck_error(
        result,
        get_func_prokind(function) == PROKIND_AGGREGATE ? OBJECT_AGGREGATE : OBJECT_FUNCTION,
        get_func_name(function));
  }
  InvokeFunctionExecuteHook(function);
}
