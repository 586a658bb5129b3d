// The execution of a remote query, which the foreign scan and the custom scan share.

#pragma once

#include "postgres/bridge/engine.h"
#include "postgres/bridge/remote_query.h"

typedef struct RemoteScan RemoteScan;

// Output i goes to the attribute at `places[i]`, from 0, of the node's scan slot; others are NULL.
RemoteScan* begin_remote_scan(const RemoteQuery* query, List* places, ScanState* node);

// Evaluates the values. False if Trawl has no such value, or the session has left UTC, so that the
// query must not be run.
bool bind_remote_scan(RemoteScan* scan);
// Fills the scan slot, or clears it at the end. The first call after binding starts the query.
const Failure* fetch_remote_row(RemoteScan* scan);
// Stops the query, and frees its rows.
void stop_remote_scan(RemoteScan* scan);

void explain_remote_scan(const RemoteScan* scan, struct ExplainState* explain);
