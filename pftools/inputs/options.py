"""What the options of a study file are made of."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from pftools.inputs.fields import model_beside_study


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True
    )


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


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
