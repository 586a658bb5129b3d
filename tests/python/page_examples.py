"""Finds the examples on a page of the documentation, and the output that it shows for them."""

import re
import shlex
from dataclasses import dataclass

LANGUAGES = {"sql", "python", "sh", "c", "cpp"}
BLOCK = re.compile(r"(<!-- not run: .+ -->\n+)?^```(\w*)\n((?:.*\n)*?)```$", re.MULTILINE)
# Blocks that hold both an example and its output
TRANSCRIPTS = {
    "python": re.compile(r">>> (.*\n)([\s\S]*)"),
    "sql": re.compile(r"((?:EXPLAIN|SELECT)\b[\s\S]*?;\n)\n([\s\S]*)"),
}


@dataclass
class Example:
    line: int
    language: str
    code: str
    output: str | None = None


def examples_in(text):
    """A block with no language is the output of an example that it directly follows."""
    examples, example_end = [], None
    for block in BLOCK.finditer(text):
        is_left_out, language, code = block.groups()
        line = text.count("\n", 0, block.start(3)) + 1
        if is_left_out:
            continue
        if language in LANGUAGES:
            examples.append(Example(line, language, code))
            example_end = block.end()
        elif not language and example_end and text[example_end : block.start()].isspace():
            examples[-1].output = code
        elif not language:
            for spoken, pattern in TRANSCRIPTS.items():
                if transcript := pattern.match(code):
                    examples.append(Example(line, spoken, *transcript.groups()))
    return examples


def statements_in(sql):
    """Each ends with a line."""
    return [part for part in re.split(r";[ \t]*(?:--.*)?\n", sql) if part.strip()]


def trawl_commands_in(script):
    """The arguments of each command that runs the shell. The others install and build."""
    pending = ""
    for line in script.replace("\\\n", "").splitlines(keepends=True):
        pending += line
        try:
            words = shlex.split(pending, comments=True)
        except ValueError:  # a quotation goes on
            continue
        pending = ""
        if words and words[0].rpartition("/")[2] == "trawl":
            yield words[1:]


def shows(shown, printed):
    """`..` elides text, or lines if it stands alone. Estimates and snapshot ids may differ."""

    def steady(text):
        # Of a table from psql, only the rows count.
        text = re.sub(r" +\| +", " | ", re.sub(r"\A.*\n-+\+[-+]+\n", "", text))
        text = re.sub(r"(?m)^ +(?=.* \| )", "", text)
        return re.sub(r"  \[estimate: \d+\]|estimate: \d+, |(?<=snapshot )\d+", "", text).strip()

    pattern = "\n".join(
        "(?s:.*)" if line == ".." else ".*".join(map(re.escape, line.split("..")))
        for line in steady(shown).splitlines()
    )
    return re.fullmatch(pattern, steady(printed)) is not None
