"""The one table of languages that are parsed, and which of their syntax nodes define a name."""

from dataclasses import dataclass, replace
from posixpath import splitext


@dataclass(frozen=True)
class Language:
    """Each field after `family` is a list of words: extensions, then kinds of syntax node."""

    name: str
    """As ast-grep spells it."""
    family: str
    """Languages of one family can use each other's names."""
    extensions: str
    functions: str
    types: str
    values: str
    """Constants, variables and fields."""
    closures: str
    """Functions with no name."""
    identifiers: str = "identifier"
    imports: str = ""


_JAVASCRIPT = Language(
    "javascript",
    "javascript",
    ".js .jsx .mjs .cjs",
    functions="function_declaration generator_function_declaration method_definition",
    types="class_declaration",
    values="variable_declarator field_definition assignment_expression",
    closures="arrow_function function_expression generator_function",
    identifiers="identifier property_identifier private_property_identifier shorthand_property_identifier "
    "shorthand_property_identifier_pattern",
    imports="import_statement",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="typescript",
    extensions=".ts .mts .cts",
    functions=f"{_JAVASCRIPT.functions} function_signature method_signature abstract_method_signature",
    types="class_declaration abstract_class_declaration interface_declaration type_alias_declaration enum_declaration "
    "internal_module",
    values="variable_declarator public_field_definition property_signature enum_assignment assignment_expression",
    identifiers=f"{_JAVASCRIPT.identifiers} type_identifier",
)
_C = Language(
    "c",
    "c",
    ".c",
    functions="function_definition preproc_function_def",
    types="struct_specifier union_specifier enum_specifier type_definition",
    values="preproc_def enumerator field_declaration declaration",
    closures="",
    identifiers="identifier field_identifier type_identifier",
    imports="preproc_include",
)

LANGUAGES = (
    Language(
        "python",
        "python",
        ".py .pyi",
        functions="function_definition",
        types="class_definition",
        values="assignment type_alias_statement",
        closures="lambda",
        imports="import_statement import_from_statement",
    ),
    _JAVASCRIPT,
    _TYPESCRIPT,
    replace(_TYPESCRIPT, name="tsx", extensions=".tsx"),
    Language(
        "go",
        "go",
        ".go",
        functions="function_declaration method_declaration method_elem",
        types="type_spec type_alias",
        values="const_spec var_spec field_declaration",
        closures="func_literal",
        identifiers="identifier field_identifier type_identifier",
        imports="import_spec",
    ),
    Language(
        "java",
        "jvm",
        ".java",
        functions="method_declaration constructor_declaration compact_constructor_declaration",
        types="class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        values="variable_declarator enum_constant",
        closures="lambda_expression static_initializer",
        identifiers="identifier type_identifier",
        imports="import_declaration",
    ),
    Language(
        "kotlin",
        "jvm",
        ".kt .kts",
        functions="function_declaration",
        types="class_declaration object_declaration type_alias",
        values="property_declaration class_parameter enum_entry",
        closures="lambda_literal anonymous_initializer secondary_constructor",
        identifiers="simple_identifier type_identifier",
        imports="import_header",
    ),
    Language(
        "rust",
        "rust",
        ".rs",
        functions="function_item function_signature_item macro_definition",
        types="struct_item enum_item union_item trait_item type_item mod_item impl_item",
        values="const_item static_item field_declaration enum_variant",
        closures="closure_expression",
        identifiers="identifier field_identifier type_identifier shorthand_field_identifier",
        imports="use_declaration",
    ),
    Language(
        "ruby",
        "ruby",
        ".rb .rake .gemspec .ru",
        functions="method singleton_method",
        types="class module",
        values="assignment",
        closures="do_block block lambda",
        identifiers="identifier constant instance_variable class_variable simple_symbol",
    ),
    _C,
    replace(
        _C,
        name="cpp",
        extensions=".h .cc .cpp .cxx .hh .hpp .hxx",
        types=f"{_C.types} class_specifier alias_declaration",
        closures="lambda_expression",
    ),
    Language(
        "csharp",
        "csharp",
        ".cs",
        functions="method_declaration constructor_declaration local_function_statement property_declaration",
        types="class_declaration struct_declaration interface_declaration enum_declaration record_declaration "
        "delegate_declaration",
        values="variable_declarator enum_member_declaration",
        closures="lambda_expression",
        imports="using_directive",
    ),
    Language(
        "php",
        "php",
        ".php",
        functions="function_definition method_declaration",
        types="class_declaration interface_declaration trait_declaration enum_declaration",
        values="const_element property_element enum_case",
        closures="anonymous_function arrow_function",
        identifiers="name",
        imports="namespace_use_declaration",
    ),
)
_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions.split()}
SOURCE_GLOBS = [f"*{extension}" for extension in _BY_EXTENSION]


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(splitext(path)[1])


def family_of(path: str) -> str | None:
    language = language_of(path)
    return language.family if language else None
