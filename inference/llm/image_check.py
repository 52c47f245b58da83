"""A test of whether the model sees images. Some servers drop them without an error, and the model then invents."""

import io
from functools import cache

from pydantic import BaseModel, field_validator

from inference.llm.prompts import Prompt
from schema.logs import Public

NUMBER = 7294
REQUEST = "Which number does the picture show?"
FAULT = Public("Pictures are not described, because the model could not read a test picture.")
REMEDY = Public("Use a model that takes images, or unset BIBLE_LLM_IMAGES.")


class NumberInTestPicture(BaseModel):
    number: int

    @field_validator("number")
    @classmethod
    def _is_right(cls, number: int) -> int:
        """A wrong reply fails like a malformed one, and so is not cached."""
        if number != NUMBER:
            raise ValueError("it is another number")
        return number


@cache
def prompt() -> Prompt[NumberInTestPicture]:
    from PIL import Image, ImageDraw  # slow to import

    image = Image.new("RGB", (448, 224), "white")
    ImageDraw.Draw(image).text((224, 112), str(NUMBER), fill="black", anchor="mm", font_size=120)
    image.save(encoded := io.BytesIO(), "JPEG")
    system = 'Reply with JSON alone, in this form: {"number": 0}'
    return Prompt(step="image_check", system=system, shape=NumberInTestPicture, image=encoded.getvalue())
