"""The workbench pages."""
