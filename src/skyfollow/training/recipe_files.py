"""Recipes as YAML files, checked against their typed settings."""

from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from skyfollow.training.light_task import LightRecipe
from skyfollow.training.task import Recipe

SHIPPED = Path(__file__).parent / "recipes"
TASKS: dict[str, type[Recipe]] = {"light": LightRecipe}


def read_recipe(name: str, changes: list[str] | None = None) -> Recipe:
    """`name` is a shipped recipe or a file. Each change is `setting=value`, with dots for nested settings."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    path = shipped.get(name, Path(name))
    if not path.is_file():
        raise FileNotFoundError(f"no recipe {name}: give a file, or one of {', '.join(sorted(shipped))}")
    try:
        settings = yaml.safe_load(path.read_bytes())
        if not isinstance(settings, dict):
            raise ValueError(f"{path} is not a recipe: expected `setting: value` lines")
        for change in changes or []:
            _apply(settings, change)
        task = settings.pop("task", "light")
        if task not in TASKS:
            raise ValueError(f"{path}: unknown task {task!r}: choose from {', '.join(TASKS)}")
        return TypeAdapter(TASKS[task]).validate_python(settings)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors())
        raise ValueError(f"{path}: {'; '.join(faults)}") from None


def _apply(settings: dict, change: str) -> None:
    name, equals, value = change.partition("=")
    if not equals:
        raise ValueError(f"a change is setting=value, not {change!r}")
    *groups, setting = name.split(".")
    for group in groups:
        settings = settings.setdefault(group, {})
        if not isinstance(settings, dict):
            raise ValueError(f"{name} cannot be changed alone: give all of {group}")
    settings[setting] = yaml.safe_load(value)
