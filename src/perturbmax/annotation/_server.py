"""The annotation page's server: loopback only, and for its own page only."""

import json
import logging
import os
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flask
import waitress
from werkzeug.exceptions import HTTPException

from perturbmax._core import PerturbMaxError, describe
from perturbmax.annotation._answers import Answers, as_coco, mask_layer
from perturbmax.annotation._store import StrokeStore
from perturbmax.io import atomic_writer, exclusive, refuse_to_overwrite
from perturbmax.segmentation._images import png_bytes, read_image

MAX_REQUEST_BYTES = 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(image_path: Path, folder: Path, port: int) -> flask.Flask:
    image = read_image(image_path)
    refuse_to_overwrite(folder / "mask.png", [image_path])
    store, answers = StrokeStore(folder / "annotation.json", image_path, image.shape), Answers(image)
    answers.warm_up()
    editing, full_size = threading.Lock(), threading.Lock()
    app = flask.Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    _guard(app, port)

    def state() -> dict[str, Any]:
        return {"name": image_path.name, "width": image.shape[1], "height": image.shape[0], "strokes": store.strokes}

    def full_mask() -> Any:
        with full_size:
            return answers.mask(store.strokes)

    def export(name: str, content: bytes, kind: str) -> flask.Response:
        with atomic_writer(folder / name) as file:
            file.write(content)
        return flask.Response(content, mimetype=kind, headers={"Content-Disposition": f"attachment; filename={name}"})

    @app.post("/api/strokes")
    def add_stroke() -> dict[str, Any]:
        with editing:
            store.add(flask.request.get_json())
            return state()

    @app.post("/api/undo")
    def undo() -> dict[str, Any]:
        with editing:
            store.undo()
            return state()

    views: dict[str, Callable[[], Any]] = {
        "/": lambda: app.send_static_file("index.html"),
        "/api/state": state,
        "/api/image": lambda: flask.Response(answers.photograph, mimetype="image/jpeg"),
        "/api/layers": lambda: {"layers": answers.layers(store.strokes)},
        "/api/full-mask": lambda: {"mask": mask_layer(full_mask())},
        "/export/mask.png": lambda: export("mask.png", png_bytes(full_mask()), "image/png"),
        "/export/coco.json": lambda: export(
            "coco.json", json.dumps(as_coco(full_mask(), image_path.name)).encode(), "application/json"
        ),
    }
    for rule, view in views.items():
        app.add_url_rule(rule, rule, view)
    return app


def _guard(app: flask.Flask, port: int) -> None:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.before_request
    def only_our_page() -> None:
        """Host stops DNS rebinding. The rest stop another site's page from making the browser ask."""
        request = flask.request
        host = request.headers.get("Host", "").lower()
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and request.path != "/"
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}" or foreign:
            flask.abort(403, "this server answers only its own page")
        if request.method == "POST" and not request.is_json:
            flask.abort(415, "send JSON")

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(HTTPException, lambda error: ({"error": error.description}, error.code))
    app.register_error_handler(PerturbMaxError, lambda error: ({"error": describe(error)}, 400))
    app.register_error_handler(RecursionError, lambda _: ({"error": "the JSON is nested too deeply"}, 400))
    app.register_error_handler(OSError, lambda error: ({"error": f"not saved: {describe(error)}"}, 507))


def serve(image_path: Path, folder: Path, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C."""
    image_path.stat()  # a mistyped name should leave no folder behind
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise OSError(error.errno, os.strerror(error.errno or 0), f"port {port}") from None
    with listener, exclusive(folder / ".lock", "another `perturbmax annotate` is using this folder"):
        port = listener.getsockname()[1]
        app = create_app(image_path, folder, port)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(app, sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES)
        announce(f"http://127.0.0.1:{port}/")
        server.run()
