"""What the options of a study file are made of."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pftools.inputs.fields import UserPath, is_path, model_beside_study


class Options(BaseModel):
    """The text below each field describes it in the study file's reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )

    main_option: ClassVar[str] = ""  # the one that a single value stands for

    @model_validator(mode="before")
    @classmethod
    def _expand_single_value(cls, value: Any) -> Any:
        return {cls.main_option: value} if cls.main_option and is_path(value) else value


class FileSection(Options):
    main_option = "path"

    path: UserPath
    """Its file"""


def one_or_many(value: Any) -> Any:
    return [value] if is_path(value) or isinstance(value, int | float) else value


def distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"lists {repeated[0]!r} twice. Keep one")
    return values


Name = Annotated[str, Field(min_length=1, max_length=500)]
ModelName = Annotated[Name, AfterValidator(model_beside_study)]
Names = Annotated[
    list[Name],
    BeforeValidator(one_or_many),
    Field(min_length=1, max_length=10_000),
    AfterValidator(distinct),
]
ClockTime = Annotated[float, Field(ge=-86_400, le=86_400)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Level = Annotated[float, Field(gt=0, le=0.5)]
