"""The server: the page's files and its calls, behind the guard."""

import mimetypes
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from skyfollow.live.addresses import is_live
from skyfollow.media.times import checked_fps
from skyfollow.tracking.tracker import Tracker
from skyfollow.web.access import Guard, token_for
from skyfollow.web.library import Library
from skyfollow.web.routes import download_routes, library_routes, recording_routes
from skyfollow.web.session import Sessions
from skyfollow.web.stream import Stream

STATIC = Path(__file__).parent / "static"
DEFAULT_PORT = 8642


@dataclass(frozen=True)
class Settings:
    sources: Sequence[str] = (".",)  # a folder of videos, the files of one recording, or one live source
    projects: Path | None = None  # the folder for project files; beside each video if None
    fps: float | None = None  # frames a second, of image folders
    model: str = "default"
    device: str = "cpu"
    threads: int = 1

    @property
    def track_options(self) -> list[str]:
        """The same settings, as `skyfollow track` takes them."""
        changed = [name for name in ("fps", "model", "device") if getattr(self, name) != getattr(Settings, name)]
        return [word for name in changed for word in (f"--{name}", str(getattr(self, name)))]


def create_app(settings: Settings, token: str | None = None) -> FastAPI:
    """Without a token it answers only as localhost."""
    closing = ExitStack()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing:
            yield

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    loop, fps = Tracker(settings.model, settings.device, settings.threads).loop, checked_fps(settings.fps)
    if any(map(is_live, settings.sources)):
        if len(settings.sources) > 1:
            raise ValueError("a live source cannot stand among other sources")
        stream = Stream(settings.sources[0], loop, fps)
        closing.callback(stream.close)
        app.get("/api/library")(lambda: {"stream": stream.name})
        app.include_router(stream.routes(), prefix="/api")
    else:
        library = Library([Path(source).expanduser() for source in settings.sources], settings.projects)
        sessions = Sessions(library, loop, fps)
        closing.callback(sessions.close)
        if library.given:
            sessions.get(library.given)  # so that a file which is no video is told in the terminal
        app.include_router(library_routes(library), prefix="/api")
        app.include_router(recording_routes(sessions, settings.track_options), prefix="/api")
        app.include_router(download_routes(sessions))
    for kind in (ValueError, OSError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _in_plain_words)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse to run
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(Guard, token=token)
    return app


def serve(settings: Settings, host: str, port: int | None, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` gets the page's address once it can be opened."""
    token = token_for(host)
    with _listening(host, port) as listener:
        app = create_app(settings, token)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        announce(f"http://{name}:{listener.getsockname()[1]}/" + (f"#token={token}" if token else ""))
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listening(host, 0)
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise OSError(f"cannot listen on {host}{f', port {port}' if port else ''}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's end waits 40 ms
    return listener


def _in_plain_words(_: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        message = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors()[:3])
        message = message.replace("Value error, ", "")
    elif isinstance(error, OSError) and error.filename and error.strerror:
        message = f"{error.filename}: {error.strerror}"
    return JSONResponse({"detail": message}, 404 if isinstance(error, FileNotFoundError) else 400)
