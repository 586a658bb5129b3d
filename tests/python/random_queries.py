"""Random joins and subqueries whose answer SQL fixes, over tables t0 to t4.

Every relation has the integer columns x, y and z and the text column s. A seed gives the same query
for Trawl and for PostgreSQL, spelled differently only where PostgreSQL lacks the form.
"""

import random

TABLES = [f"t{n}" for n in range(5)]
TEXTS = ["", "a", "b", "a long text that is not inline", "a long text that is not inlined"]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]


class QueryWriter:
    """A `scope` lists the visible aliases, innermost last. `depth` bounds further nesting."""

    def __init__(self, seed, for_postgres):
        self.random = random.Random(seed)
        self.for_postgres = for_postgres
        self.aliases = 0

    def query(self):
        depth = self.random.choice([1, 1, 2, 2, 3])
        source, scope = self.source([], depth)
        shown = [f"{alias}.{self.pick('x', 'y', 'z', 's')}" for alias in scope]
        if self.chance(0.5):
            shown.append(self.pick(self.value, self.condition)(scope, depth))
        where = self.where(scope, depth)
        if self.chance(0.15):
            counted = f"count(*) FILTER (WHERE {self.condition(scope, depth - 1)})"
            return f"SELECT {shown[0]}, {counted} FROM {source}{where} GROUP BY 1"
        return f"SELECT {', '.join(shown)} FROM {source}{where}"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def weighted(self, *choices):
        weights, writers = zip(*choices, strict=True)
        return self.random.choices(writers, weights)[0]()

    def alias_in(self, scope):
        return scope[-1] if self.chance(0.4) else self.random.choice(scope)

    def column(self, scope):
        return f"{self.alias_in(scope)}.{self.pick('x', 'y', 'z')}"

    def constant(self):
        return self.pick("0", "1", "2", "3", "4", "NULL::INTEGER")

    def case(self, tested, chosen, depth):
        test = self.condition(tested, depth)
        return f"CASE WHEN {test} THEN {self.column(chosen)} ELSE {self.column(chosen)} END"

    def value(self, scope, depth):
        def column():
            return self.column(scope)

        def guarded_division():
            divisor = column()
            return f"CASE WHEN {divisor} <> 0 THEN {column()} / {divisor} ELSE {column()} END"

        return self.weighted(
            (14, column),
            (1, self.constant),
            (1, lambda: f"({column()} {self.pick('+', '-', '*')} {self.value(scope, 0)})"),
            (1, lambda: f"{self.pick('coalesce', 'nullif')}({column()}, {self.value(scope, 0)})"),
            (1, lambda: self.case(scope, scope, depth - 1)),
            (0.5, guarded_division),
            (4 * (depth > 0), lambda: self.scalar_subquery(scope, depth - 1)),
        )  # fmt: skip

    def comparison(self, left, right):
        operator = self.weighted(
            (8, lambda: "="),
            (4, lambda: self.pick(*COMPARISONS)),
            (2, lambda: f"IS {self.pick('NOT ', 'NOT ', '')}DISTINCT FROM"),
        )  # fmt: skip
        if self.chance(0.1):
            return f"({self.alias_in(left)}.s {operator} {self.alias_in(right)}.s)"
        return f"({self.value(left, 0)} {operator} {self.value(right, 0)})"

    def against_constant(self, value):
        return f"({value} {self.pick(*COMPARISONS)} {self.constant()})"

    def condition(self, scope, depth):
        def inner():
            return self.condition(scope, depth - self.chance(0.5))

        def negation():
            return self.pick("", "NOT ")

        def in_list():
            members = f"{self.constant()}, {self.value(scope, 0)}"
            return f"({self.column(scope)} {negation()}IN ({members}))"

        return self.weighted(
            (5, lambda: self.comparison(scope, scope)),
            (3, lambda: self.against_constant(self.value(scope, depth))),
            (1, lambda: f"({self.column(scope)} IS {negation()}NULL)"),
            (1, in_list),
            (3, lambda: f"({inner()} {self.pick('AND', 'OR')} {inner()})"),
            (1, lambda: self.pick("(NOT {})", "({} IS NOT TRUE)", "({} IS NULL)").format(inner())),
            (12 * (depth > 0), lambda: self.subquery_test(scope, depth - 1)),
        )  # fmt: skip

    def join_condition(self, left, right, depth):
        def link():
            return self.comparison(left, right)

        def either():
            return f"({link()} OR {self.join_condition(left, right, 0)})"

        def a():
            return self.column(left)

        def b():
            return self.column(right)

        return self.weighted(
            (8, link),
            (3, lambda: f"({link()} AND {self.join_condition(left, right, depth)})"),
            (4, either),
            (1, lambda: f"({a()} IN ({b()}, {b()}))"),
            (1, lambda: f"({a()} BETWEEN {b()} AND {b()} + 1)"),
            (1, lambda: f"({b()} = {self.case(left + right, left, 0)})"),
            (2, lambda: self.condition(left + right, depth)),
        )  # fmt: skip

    def where(self, scope, depth):
        count = self.pick(0, 1, 1, 1, 2)
        conjuncts = [self.condition(scope, depth) for _ in range(count)]
        return f" WHERE {' AND '.join(conjuncts)}" if conjuncts else ""

    def body(self, outer, depth):
        """The FROM and WHERE of a subquery, which is correlated more often than not."""
        source, own = self.source(outer, depth, joins=self.pick(0, 0, 0, 1))
        conjuncts = []
        if outer and self.chance(0.6):
            conjuncts.append(self.join_condition(outer, own, depth))
        if self.chance(0.4):
            conjuncts.append(self.condition(outer + own, depth))
        return f"FROM {source}" + (f" WHERE {' AND '.join(conjuncts)}" if conjuncts else ""), own

    def aggregate(self, outer, own):
        argument = self.column(own)
        if outer and self.chance(0.15):
            argument += f" + {self.column(outer)}"
        call = self.pick(
            "count(*)", "count({})", "count(DISTINCT {})", "sum({})", "min({})", "max({})"
        )
        return self.pick("{}", "{}", "{}", "coalesce({}, 1)", "({} + 1)").format(
            call.format(argument)
        )

    def having(self, own):
        if self.chance(0.75):
            return ""
        return f" HAVING {self.against_constant(self.aggregate([], own))}"

    def scalar_subquery(self, outer, depth):
        body, own = self.body(outer, depth)
        if self.chance(0.7):
            return f"(SELECT {self.aggregate(outer, own)} {body}{self.having(own)})::INTEGER"
        order = f"ORDER BY 1 {self.direction()} LIMIT 1 OFFSET {self.pick(0, 0, 1)}"
        return f"(SELECT {self.value(outer + own, 0)} {body} {order})"

    def direction(self):
        return self.pick("ASC", "DESC", "ASC NULLS FIRST", "DESC NULLS LAST")

    def subquery_test(self, scope, depth):
        form = self.pick("exists", "exists", "in", "in", "row", "quantified")
        negation = self.pick("", "NOT ")
        if form == "exists":
            return f"({negation}EXISTS ({self.rows(scope, depth, 1)}))"
        if form == "quantified":
            operator = f"{self.pick(*COMPARISONS)} {self.pick('ANY', 'ALL')}"
            return f"({self.value(scope, 0)} {operator} ({self.rows(scope, depth, 1)}))"
        width = 1 if form == "in" else self.pick(2, 2, 3)
        tested = ", ".join(self.value(scope, 0) for _ in range(width))
        return f"(({tested}) {negation}IN ({self.rows(scope, depth, width)}))"

    def rows(self, outer, depth, width):
        """A query with the first `width` of the columns x, y, z and s."""
        if self.chance(0.12):
            operator = self.pick("UNION", "INTERSECT", "EXCEPT") + self.pick("", " ALL")
            sides = [self.rows(outer, depth - 1, width) for _ in range(2)]
            return f"({sides[0]}) {operator} ({sides[1]})"
        body, own = self.body(outer, depth)
        text = f"{self.alias_in(own)}.s"
        if self.chance(0.25):
            keys = [self.column(own) for _ in range(self.pick(0, 1, 1, 2))]
            values = [*keys, *(f"{self.aggregate(outer, own)}::INTEGER" for _ in range(3))][:3]
            text = f"min({text})"
            body += (f" GROUP BY {', '.join(keys)}" if keys else "") + self.having(own)
        else:
            values = [self.value(own if self.chance(0.8) else outer + own, 0) for _ in range(3)]
            if self.chance(0.08):
                order = f"ORDER BY {self.column(own)} {self.direction()}"
                window = f"PARTITION BY {self.column(own)} {order}"
                values[0] = f"({self.pick('rank', 'dense_rank')}() OVER ({window}))::INTEGER"
        outputs = [
            f"{value} AS {name}" for value, name in zip([*values, text], "xyzs", strict=True)
        ]
        query = f"SELECT {'DISTINCT ' * self.chance(0.1)}{', '.join(outputs[:width])} {body}"
        if self.chance(0.15):
            order = ", ".join(f"{n + 1} {self.direction()}" for n in range(width))
            query += f" ORDER BY {order} LIMIT {self.pick(0, 1, 2, 3)} OFFSET {self.pick(0, 0, 1)}"
        return query

    def item(self, outer, depth, left=()):
        self.aliases += 1
        alias = f"r{self.aliases}"
        if left:
            return f"LATERAL ({self.rows([*outer, *left], depth - 1, 4)}) {alias}", alias
        if depth > 0 and self.chance(0.2):
            return f"({self.rows(outer, depth - 1, 4)}) {alias}", alias
        return f"{self.pick(*TABLES)} {alias}", alias

    def semi_join(self, outer, depth):
        (left, a), (right, b) = self.item(outer, depth), self.item(outer, depth)
        side, kind = self.pick("LEFT", "RIGHT"), self.pick("SEMI", "ANTI")
        on = self.join_condition([*outer, a], [b], depth - 1)
        kept, other, alias = (left, right, a) if side == "LEFT" else (right, left, b)
        if not self.for_postgres:
            return f"{left} {side} {kind} JOIN {right} ON {on}", alias
        test = f"{'NOT ' * (kind == 'ANTI')}EXISTS (SELECT FROM {other} WHERE {on})"
        return f"(SELECT * FROM {kept} WHERE {test}) {alias}", alias

    def source(self, outer, depth, joins=None):
        text, first = (self.semi_join if self.chance(0.1) else self.item)(outer, depth)
        own = [first]
        for _ in range(self.pick(0, 0, 1, 1, 2, 3) if joins is None else joins):
            kind = self.pick("INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL")
            lateral = kind in ("INNER", "LEFT") and depth > 0 and self.chance(0.2)
            if not lateral and depth > 0 and self.chance(0.1):
                right, added = self.source(outer, depth - 1, joins=1)
                right = f"({right})"
            else:
                right, alias = self.item(outer, depth, own if lateral else ())
                added = [alias]
            on = self.join_condition([*outer, *own], added, depth - 1)
            if kind == "FULL" and self.for_postgres:
                # PostgreSQL wants an equality to hash on. This one always holds.
                on += f" AND coalesce({first}.x * 0, 0) = coalesce({added[0]}.x * 0, 0)"
            text += f" {kind} JOIN {right} ON {on}"
            own += added
        return text, own


def random_table(rng):
    """Column definitions and rows, full of NULLs and duplicates."""
    null_shares = [rng.choice([0, 0.1, 0.3, 0.6]) for _ in range(4)]
    types = [*(rng.choice(["INTEGER", "INTEGER", "BIGINT"]) for _ in range(3)), "TEXT"]
    columns = [
        f"{name} {type}{' NOT NULL' * (share == 0)}"
        for name, type, share in zip("xyzs", types, null_shares, strict=True)
    ]
    domains = [
        range(3),
        range(5),
        rng.choice([range(5), [0, 1, 2, 1000]]),
        [f"'{t}'" for t in TEXTS],
    ]
    rows = [
        ", ".join(
            "NULL" if rng.random() < share else str(rng.choice(domain))
            for domain, share in zip(domains, null_shares, strict=True)
        )
        for _ in range(rng.choice([0, 1, 3, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 12]))
    ]
    return ", ".join(columns), rows
