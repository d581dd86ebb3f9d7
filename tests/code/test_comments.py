import pytest

from jurybot.code.comments import code_of, comment_lines, is_comment, is_import, without_comment


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "half = size // parts"),
        ("a.py", "    * rate"),
        ("a.py", 'label = "row # " + number'),
        ("a.py", r"mark = 'it\'s # ' + name"),
        ("a.rb", "  #{name} is due"),
        ("a.js", "#size = measure()"),
        ("a.js", "link = `a // ${b}`"),
        ("a.js", 'find("a /* b */")'),
        ("a.go", "*total = sum()"),
        ("a.c", "# pragma once"),
        ("a.rs", "#[test]"),
        ("a.php", "#[Route]"),
        ("a.sh", 'rm "$dir"/* $#'),
        ("a.css", "#main { background: url(http://a/b) }"),
    ],
)
def test_code_that_looks_like_a_comment_is_kept(path, line):
    assert without_comment(path, line) == line and not is_comment(path, line)


@pytest.mark.parametrize(
    ("path", "line", "code"),
    [
        ("a.py", 'a = b // c  # It\'s "floored"', "a = b // c"),
        ("a.py", "# if it is due", ""),
        ("a.rb", "  #pay", ""),
        ("a.js", 'go("a // b") // why', 'go("a // b")'),
        ("a.java", "go(/* fast */true, 1); /* and", "go(true, 1);"),
        ("a.java", "/* first */ go();", " go();"),
        ("a.java", "   * The price.", ""),
        ("a.java", "   */", ""),
        ("a.rs", "name: &'a str, // why", "name: &'a str,"),
        ("a.php", "go(); # why", "go();"),
        ("a.php", "go(); // why", "go();"),
        ("a.sh", "go # why", "go"),
    ],
)
def test_a_comment_is_cut_by_the_marks_of_its_language(path, line, code):
    assert (without_comment(path, line), is_comment(path, line)) == (code, not code)


def test_a_blank_line_is_no_comment():
    assert not is_comment("a.py", "  ")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\n\"\"\"One\ntwo\"\"\"\nb\n  r'''Three'''\nc", {2, 3, 5}),
        ("a\n/*\n why\n*/\nb\n/* first */ c", {2, 3, 4}),
        ('sql = """\nselect\n"""\nb\n"""Doc\n"""', {5, 6}),
        ('mark = \'"""\'\n"""Doc\n"""\nb\n"""Doc"""', {2, 3, 5}),
        ('# Opens with """\n"""Doc\n"""\nb\n"""Doc"""', {2, 3, 5}),
        ("/* never closed\na", set()),
    ],
)
def test_blocks_are_told_from_strings(text, lines):
    assert comment_lines(text) == lines


def test_code_keeps_its_line_numbers():
    assert code_of("a.py", ["c", '"""Doc', 'more"""', "a // b  # why", "# note"]) == ["c", "", "", "a // b", ""]


@pytest.mark.parametrize(
    ("path", "imports", "others"),
    [
        ("a.py", ["import os", "  from . import a"], ["from error", "package = a", "use = 1", '"utf-8"']),
        ("a.js", ["import { a } from 'a'", "import './a'"], ["import('./a')", "import.meta.url"]),
        ("a.go", ["package a", "import (", '\t"net/http"'], ['\t"a",']),
        ("a.rb", ["require 'a'", 'require_relative "a"'], ["use Rack::Lint", "require name"]),
        ("a.rs", ["use a::b;", "use a::{"], ["used = 1;"]),
        ("a.cs", ["using System.IO;"], ["using var file = Open();", "using (file) {"]),
        ("a.c", ["#include <a.h>"], ["#define A"]),
    ],
)
def test_imports_are_told_from_statements(path, imports, others):
    assert [line for line in [*imports, *others] if is_import(path, line)] == imports
