// Types and values from stored plans. Each function refuses what SQL could not have made.

#pragma once

#include "plan/serialize/stored_forms.h"
#include "plan/serialize/wire.h"

namespace trawl::serial {

Type restore_type(StoredType stored);

Value read_untyped_value(WireReader& wire, const Type& type);

}  // namespace trawl::serial
