\echo Use "CREATE EXTENSION trawl" to load this file. \quit

-- The wrapper

CREATE FUNCTION trawl_handler() RETURNS fdw_handler AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION trawl_validator(text[], oid) RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FOREIGN DATA WRAPPER trawl HANDLER trawl_handler VALIDATOR trawl_validator;

-- Stands for a pushed query while it is planned.
CREATE FUNCTION trawl_pushed_query(internal) RETURNS SETOF record
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C STABLE PARALLEL SAFE;

CREATE FUNCTION trawl_preload() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT trawl_preload();
DROP FUNCTION trawl_preload();

-- Text queries. A literal of this type is plain words, and never syntax.

CREATE TYPE text_query;
CREATE FUNCTION text_query_in(cstring) RETURNS text_query
  AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION text_query_out(text_query) RETURNS cstring
  AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE text_query (INPUT = text_query_in, OUTPUT = text_query_out, LIKE = text);

CREATE FUNCTION trawl_predicate_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- The engine computes all of these, and search/functions.c knows them by name.
DO $$
DECLARE
  signature text;
  searched text;
BEGIN
  FOREACH signature IN ARRAY ARRAY[
    $f$match(text, operator text = 'or', fuzziness int = 0) RETURNS text_query$f$,
    $f$phrase(text, slop int = 0) RETURNS text_query$f$,
    $f$prefix(text) RETURNS text_query$f$,
    $f$term(text) RETURNS text_query$f$,
    $f$boost(query text_query, factor float8) RETURNS text_query$f$,
    $f$demote(positive text_query, negative text_query, factor float8) RETURNS text_query$f$,
    $f$bool_query(must text_query[] = '{}', should text_query[] = '{}',
                  must_not text_query[] = '{}') RETURNS text_query$f$,
    $f$parse(text) RETURNS text_query$f$,
    $f$websearch(text) RETURNS text_query$f$,
    $f$trawl_words(text) RETURNS text_query$f$
  ] || ARRAY(
    SELECT format('%s(%2$s, %2$s) RETURNS float8', name, vector)
    FROM unnest(ARRAY['l2_distance', 'cosine_distance', 'negative_inner_product', 'l1_distance',
                      'inner_product', 'cosine_similarity']) AS name,
         unnest(ARRAY['real[]', 'float8[]']) AS vector
  ) || ARRAY(
    SELECT format(predicate || ' RETURNS boolean SUPPORT trawl_predicate_support', text_side)
    FROM unnest(ARRAY['trawl_matches(%s, text)', 'trawl_matches(%s, text_query)',
                      'trawl_matches_all(%s, text)', 'trawl_matches_phrase(%s, text)']) AS predicate,
         unnest(ARRAY['text', 'text[]', 'record']) AS text_side
  ) LOOP
    EXECUTE format($f$CREATE FUNCTION %s AS 'MODULE_PATHNAME', 'trawl_call'
                      LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500$f$, signature);
  END LOOP;

  FOREACH searched IN ARRAY ARRAY['text', 'text[]', 'record'] LOOP
    EXECUTE format($f$
      CREATE OPERATOR @@@ (FUNCTION = trawl_matches, LEFTARG = %1$s, RIGHTARG = text, %2$s);
      CREATE OPERATOR @@@ (FUNCTION = trawl_matches, LEFTARG = %1$s, RIGHTARG = text_query, %2$s);
      CREATE OPERATOR ||| (FUNCTION = trawl_matches, LEFTARG = %1$s, RIGHTARG = text, %2$s);
      CREATE OPERATOR &&& (FUNCTION = trawl_matches_all, LEFTARG = %1$s, RIGHTARG = text, %2$s);
      CREATE OPERATOR ### (FUNCTION = trawl_matches_phrase, LEFTARG = %1$s, RIGHTARG = text, %2$s)
    $f$, searched, 'RESTRICT = contsel, JOIN = contjoinsel');
  END LOOP;

  FOREACH searched IN ARRAY ARRAY['real[]', 'float8[]'] LOOP
    EXECUTE format($f$
      CREATE OPERATOR <-> (FUNCTION = l2_distance, LEFTARG = %1$s, RIGHTARG = %1$s);
      CREATE OPERATOR <=> (FUNCTION = cosine_distance, LEFTARG = %1$s, RIGHTARG = %1$s);
      CREATE OPERATOR <#> (FUNCTION = negative_inner_product, LEFTARG = %1$s, RIGHTARG = %1$s);
      CREATE OPERATOR <+> (FUNCTION = l1_distance, LEFTARG = %1$s, RIGHTARG = %1$s)
    $f$, searched);
  END LOOP;
END $$;

CREATE CAST (text AS text_query) WITH FUNCTION trawl_words(text) AS IMPLICIT;

-- A column's weight, as in (title ^ 2, body) @@@ 'words'.
CREATE FUNCTION trawl_weighted(text, numeric) RETURNS text
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE OPERATOR ^ (FUNCTION = trawl_weighted, LEFTARG = text, RIGHTARG = numeric);
-- With no types to go by PostgreSQL prefers text, so without this $1 ^ $2 would be a weight.
CREATE FUNCTION trawl_power(text, text) RETURNS float8
  LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN $1::float8 ^ $2::float8;
CREATE OPERATOR ^ (FUNCTION = trawl_power, LEFTARG = text, RIGHTARG = text);

-- They mark a searched value, so that it keeps its analyzer wherever it is tested.
CREATE FUNCTION trawl_searched(anyelement, name text, analyzer text, can_rank boolean)
  RETURNS anyelement AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION trawl_analyzer_of(tables regclass[], columns smallint[]) RETURNS text
  AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

-- Ranking. These are volatile so that the planner leaves them in their query block.

CREATE FUNCTION score() RETURNS float8
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C PARALLEL SAFE;
CREATE FUNCTION score(record) RETURNS float8
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C PARALLEL SAFE;
CREATE FUNCTION snippet(text, max_chars int = 150, start_tag text = '<b>', end_tag text = '</b>')
  RETURNS text AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C PARALLEL SAFE;
CREATE FUNCTION snippet(text[], max_chars int = 150, start_tag text = '<b>', end_tag text = '</b>')
  RETURNS text AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C PARALLEL SAFE;
CREATE FUNCTION rrf(boolean, float8, depth int = 100) RETURNS float8
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C PARALLEL SAFE;

-- What they become when only scans are pushed down: calls that name their predicates.
CREATE FUNCTION trawl_score_of(VARIADIC "any") RETURNS float8
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C STABLE PARALLEL SAFE;
CREATE FUNCTION trawl_snippet_of(VARIADIC "any") RETURNS text
  AS 'MODULE_PATHNAME', 'trawl_call' LANGUAGE C STABLE PARALLEL SAFE;
