"""The `skyfollow` command: parse, call, show. Each verb has a module, which imports its heavy parts when it runs."""

import sys

import typer

from skyfollow.cli import ablate, batch, bench, demo, eval, export, heatmaps, import_, track, train, ui

app = typer.Typer(help="Follow a chosen object through drone video.", no_args_is_help=True, add_completion=False)
for verb in (demo, track, batch, ui, bench, eval, heatmaps, train, ablate, import_, export):
    app.command(verb.__name__.rpartition(".")[2].rstrip("_"))(verb.command)

EXTRAS = {
    **dict.fromkeys(["torch", "timm", "onnx", "safetensors", "accelerate", "yaml", "pydantic", "tensorboard"], "train"),
    **dict.fromkeys(["fastapi", "uvicorn"], "web"),
    **dict.fromkeys(["matplotlib", "jinja2", "scipy"], "eval"),
    "ray": "ray",
}


def main() -> None:
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except (typer.Abort, KeyboardInterrupt):
        _fail("interrupted", 130)
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        _fail(f"this needs {error.name}: pip install 'skyfollow[{EXTRAS[error.name]}]'")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error))
    except ValueError as error:
        _fail(str(error))


def _fail(message: str, status: int = 1) -> None:
    if message:
        print("skyfollow:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)
