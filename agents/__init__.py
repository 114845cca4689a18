"""The debugger itself. docs/architecture.md maps its layers."""

__version__ = "0.1.0"
