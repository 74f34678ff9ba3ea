"""The value types and the base class that all settings share."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from lexdiff.errors import LexdiffError

# Each table's builder under `lexdiff.reporting`. A rule of the same name declares its files.
TABLE_BUILDERS = {
    "table1": "similarity_tables:build_table1",
    "table2": "similarity_tables:build_table2",
    "controls": "similarity_tables:build_controls",
    "parts_of_speech": "similarity_tables:build_parts_of_speech",
    "usim_best": "extension_tables:build_usim_best",
    "usim_development": "extension_tables:build_usim_development",
    "attributes_table2": "attribute_tables:build_attributes_table2",
    "attributes_table3": "attribute_tables:build_attributes_table3",
    "attributes_table4": "attribute_tables:build_attributes_table4",
    "attributes_controls": "attribute_tables:build_attributes_controls",
    "attributes_diagnosis": "attribute_tables:build_attributes_diagnosis",
    "attributes_curve": "attribute_tables:build_attributes_curve",
    "attributes_best": "extension_tables:build_attributes_best",
    "attributes_cases": "extension_tables:build_attributes_cases",
}
# Each benchmark's sources
BENCHMARKS = {
    **{name: [name] for name in ("usim2", "rawc", "wic", "tempowic", "comedi")},
    "change": ["dwug-de", "nordiachange", "comedi"],
    "senses": ["dwug-de", "comedi"],
    "task10": ["semeval2018-task10"],
}


def _reject_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _require_distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice")
    return values


def _require_table_name(name: str) -> str:
    if name not in TABLE_BUILDERS:
        raise ValueError(f"should be one of {', '.join(TABLE_BUILDERS)}")
    return name


def _wrap_string(value: object) -> object:
    return [value] if isinstance(value, str) else value


Number = BeforeValidator(_reject_boolean)
Distinct = AfterValidator(_require_distinct)
Threads = Annotated[int, Number, Field(ge=1, le=256)]
Count = Annotated[int, Number, Field(ge=1)]
Seed = Annotated[int, Number, Field(ge=0, lt=2**32)]
Width = Annotated[int, Number, Field(ge=1, le=10_000)]
Window = Annotated[int, Number, Field(ge=1, le=1_000)]
Negatives = Annotated[Count, Field(le=100)]
Sample = Annotated[float, Number, Field(ge=0, lt=1)]
Positive = Annotated[float, Number, Field(gt=0, allow_inf_nan=False)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=60)]
Names = Annotated[list[Name], Distinct]
Selection = Annotated[Names, Field(min_length=1)]
Seeds = Annotated[list[Seed], Distinct, Field(min_length=1)]
Paths = Annotated[list[str], BeforeValidator(_wrap_string)]
# YAML reads Norwegian's code, `no`, as false.
Language = Annotated[str, BeforeValidator(lambda code: "no" if code is False else code)]
TokenizerName = Literal["text", "cased", "turkish", "tweet", "glove-tweet", "whitespace"]
CorpusFormat = Literal[
    "auto", "text", "wikiextractor", "mediawiki", "jsonl", "json", "parquet", "csv", "spreadsheet",
    "conllu", "vertical", "tei",
]  # fmt: skip
PairsFormat = Literal[
    "auto", "pairs", "usim", "usim-lines", "tempowic", "rawc", "wic", "mcl-wic", "xl-wic",
    "superglue", "am2ico", "swewic", "dwug", "semcor", "noad", "wordnet",
]  # fmt: skip
Architecture = Literal["skipgram", "cbow"]
TableName = Annotated[
    str, AfterValidator(_require_table_name), Field(json_schema_extra={"enum": [*TABLE_BUILDERS]})
]
Combination = Literal["cct", "ttc", "ccc", "ttt"]
Combinations = Annotated[list[Combination], Distinct, Field(min_length=1)]


class Section(BaseModel):
    """An immutable group of settings. A field's docstring is its description in the docs."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )


def validate_options[T: Section](section: type[T], /, **values: object) -> T:
    """Return `section` built from the arguments `values`, or raise `LexdiffError`."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        causes = (
            f"{item['loc'][0]}: {item['msg']} (found {item['input']!r})" for item in error.errors()
        )
        raise LexdiffError("\n".join(causes)) from None
