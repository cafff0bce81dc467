"""For frameworks whose models are Pydantic objects of many classes, with no hook around a call.

Such a model is given a subclass of its own class. A wrapper would hide all else that it can do.
"""

from functools import lru_cache
from typing import Any, ClassVar, TypeVar, cast

from pydantic import BaseModel

from haltwire.adapters.governing import Governing

Model = TypeVar("Model", bound=BaseModel)


class Governed:
    """The base of each mixin. Its subclass holds these two, so they survive a copy."""

    governing: ClassVar[Governing]
    plain: ClassVar[Any]
    """The class that the object had."""


def subclass(given: object, mixin: type[Governed], governing: Governing) -> None:
    """Done again, it adds to the side effects that were declared before."""
    plain: type = type(given)
    if isinstance(given, Governed):
        plain, earlier = given.plain, given.governing
        effects = {**earlier.side_effects, **governing.side_effects}
        governing = Governing(governing.run or earlier.run, effects)
    bases: tuple[type, type] = mixin, plain
    if governing.run:
        kind = _kind(bases, governing)
    else:
        kind = _shared_kind(bases, frozenset(governing.side_effects.items()))
    object.__setattr__(given, "__class__", kind)


def _kind(bases: tuple[type, type], governing: Governing) -> type:
    mixin, plain = bases
    kind: Any = type(plain.__name__, bases, {"__module__": mixin.__module__})
    kind.governing, kind.plain = governing, plain
    return cast(type, kind)


@lru_cache
def _shared_kind(bases: tuple[type, type], effects: frozenset[tuple[str, str]]) -> type:
    """Pydantic takes longer to make a class than all the rest of an agent's governing does."""
    return _kind(bases, Governing(None, dict(effects)))


def governed(model: Model, mixin: type[Governed], governing: Governing) -> Model:
    """The same model, for all that share it, or a twin if it is to be bound to one run."""
    model = twin(model, type(model)) if governing.run else model
    subclass(model, mixin, governing)
    return model


def twin(model: Model, kind: type[Model], /, **changes: object) -> Model:
    """One with settings of its own, which shares the model's clients, counts and stored history."""
    copy = object.__new__(kind)
    state = {
        "__dict__": vars(model) | changes,
        "__pydantic_extra__": model.__pydantic_extra__,
        "__pydantic_fields_set__": set(model.model_fields_set),
        "__pydantic_private__": model.__pydantic_private__,
    }
    for name, value in state.items():
        object.__setattr__(copy, name, value)
    return copy
