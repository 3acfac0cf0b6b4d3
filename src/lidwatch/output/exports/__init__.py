"""A result in the formats that other tools read."""

from lidwatch.output.exports.exporting import FORMATS, export, format_named

__all__ = ["FORMATS", "export", "format_named"]
