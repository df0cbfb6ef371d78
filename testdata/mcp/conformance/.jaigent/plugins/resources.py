"""The resources that the MCP conformance suite reads."""

from pathlib import Path

from jaigent import Image, resource


@resource("test://static-text")
def static_text() -> str:
    """A fixed text."""
    return "This is the content of the static text resource."


@resource("test://static-binary", mime_type="image/png")
def static_binary() -> Image:
    """A fixed picture."""
    return Image(Path(__file__).parent.parent / "commands" / "pixel.png")


@resource("test://template/{id}/data")
def data(id: str) -> dict[str, object]:
    """The data for an id."""
    return {"id": id, "templateTest": True, "data": f"Data for ID: {id}"}


@resource("test://watched-resource")
def watched() -> str:
    """A text to subscribe to."""
    return "Watched."
