"""`skyfollow import`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    source: Annotated[str, typer.Argument(help="A SiamMask, SiamRPN++ or SiamCAR checkpoint, or a skyfollow model.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    embedder: Annotated[str | None, typer.Option(help="A trained re-identification model to join to it.")] = None,
    rule: Annotated[str | None, typer.Option(help="The tracking rule: siamreid, siamrpn, siamcar or evidence.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", help="Change the rule: least_match=0.5.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")] = False,
) -> None:
    """Make a model from a published checkpoint, or give a model another embedder or rule."""
    from skyfollow.networks.assembly import read_matcher, with_embedder, with_rule
    from skyfollow.runtime.model_file import ModelFile
    from skyfollow.training.recipe_files import changed

    if output.is_dir() or not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: name a file in a folder that exists")
    if output.exists() and output.resolve() in {Path(given).resolve() for given in (source, embedder) if given}:
        raise ValueError(f"{output} is also an input: write to another file")
    if output.exists() and not force:
        raise FileExistsError(f"{output} exists: give --force to replace it")
    settings, identities = changed({}, changes or []), embedder and ModelFile.read(embedder)
    kind, file = read_matcher(source)
    file = with_rule(with_embedder(file, identities) if identities else file, rule, settings)
    file.write(output)
    print(f"wrote {output}: {kind}, with the {file.settings['rule']['name']} rule")
